#include "runtime/alarms.hpp"

#include "base/format.hpp"
#include "runtime/violations.hpp"

namespace infuse::runtime {

using base::Element;
using detail::Access;

Alarms::Alarms(const Rules& rules, const plan::Plan& plan, Followers& followers, Give give)
    : rules_(rules),
      program_(Access::program(rules)),
      plan_(plan),
      followers_(followers),
      give_(std::move(give)),
      by_constraint_(program_.constraints.size()) {
  if (program_.alarms.empty()) return;
  for (const language::Alarm& alarm : program_.alarms) {
    by_constraint_[alarm.constraint].push_back(static_cast<std::uint32_t>(watches_.size()));
    watches_.emplace_back(alarm);
  }
  std::size_t fields = 0;
  for (const RecordInfo& record : program_.records) fields = std::max(fields, language::field_count(record));
  blank_.resize((sizeof(Element) + fields * sizeof(Value)) / sizeof(std::uint64_t));
  std::uninitialized_default_construct_n((new (blank_.data()) Element)->values(), fields);
}

void Alarms::pass_until(Time instant, const store::Part& part) {
  instant_ = std::max(instant_, std::min(instant, part.first_clock));
  while (instant_ < instant && next_concern_ < instant) {
    instant_ = std::max(instant_, next_concern_);
    const auto steps =
        static_cast<std::size_t>(std::ranges::upper_bound(part.instants, instant_) - part.instants.begin());
    next_concern_ = store::never;
    for (std::uint32_t number = 0; Watch & watch : watches_) {
      const auto tell = [&](Watch::Key& key, bool opens) { announce(number, key, opens, steps, part); };
      watch.end_instant(instant_, std::cref(tell));
      next_concern_ = std::min(next_concern_, watch.next_concern(instant_));
      ++number;
    }
  }
  instant_ = instant;
}

void Alarms::take(std::span<const ops::LinkEvent* const> events, const store::Part& part) {
  for (const ops::LinkEvent* event : events) {
    for (const std::uint32_t number : by_constraint_[event->constraint]) {
      read_key(number, event->link);
      if (watches_[number].note(*event, key_, instant_)) touched_.push_back(number);
    }
  }
  if (touched_.size() > 1) std::ranges::sort(touched_);
  for (const std::uint32_t number : touched_) {
    const auto tell = [&](Watch::Key& key, bool opens) {
      announce(number, key, opens, events.front()->step + 1, part);
    };
    watches_[number].end_step(instant_, std::cref(tell));
    next_concern_ = std::min(next_concern_, watches_[number].next_concern(instant_));
  }
  touched_.clear();
}

void Alarms::bind(const language::Alarm& alarm, const ops::Link& link, expr::Scope& scope) const {
  for (std::size_t variable = 0; variable < alarm.aliases.size(); ++variable)
    scope.bound[variable] = std::launder(reinterpret_cast<const Element*>(blank_.data()));
  for (const auto& [variable, element] : link) scope.bound[alarm.aliases[variable]] = element;
}

void Alarms::read_key(std::uint32_t number, const ops::Link& link) {
  const language::Alarm& alarm = program_.alarms[number];
  key_.clear();
  if (alarm.by_field) {
    const auto field = [&](const ops::Assignment& bound) { return (*alarm.by_field)[bound.variable]; };
    const auto newest = std::ranges::max_element(
        link, {}, [&](const ops::Assignment& bound) { return field(bound) ? bound.element->arrival : 0; });
    return key_.push_back(newest != link.end() && field(*newest) ? newest->element->values()[*field(*newest)]
                                                                 : Value{});
  }
  expr::Scope scope;
  bind(alarm, link, scope);
  for (const expr::Term& term : plan_.alarms[number].key)
    key_.push_back(base::as_type(term(scope), alarm.key[key_.size()].type));
}

std::string Alarms::message(std::uint32_t number, const ops::Link& link, std::size_t steps) {
  const language::Alarm& alarm = program_.alarms[number];
  expr::Scope scope = followers_.narrate(steps);
  bind(alarm, link, scope);
  std::string message;
  for (auto term = plan_.alarms[number].message.begin(); const auto& [text, written, format] : alarm.message) {
    message += text;
    if (!written) continue;
    const Value value = base::as_type((*term++)(scope), written->type);
    message += base::formatted(value, format).value_or(to_string(value));
  }
  return message;
}

void Alarms::announce(std::uint32_t number, Watch::Key& key, bool opens, std::size_t steps, const store::Part& part) {
  followers_.trace(steps);
  if (opens) {
    const ops::LinkEvent& cause = key.last_standing();
    const auto episode = std::make_shared<Episode>(Episode{program_.alarm_infos[number],
                                                           {key.values.begin(), key.values.end()},
                                                           store::unless_unset(key.since),
                                                           message(number, cause.link, steps),
                                                           violation_of(cause, rules_)});
    for (const base::OwnedValue& part_of_key : episode->owned_key) episode->key.push_back(part_of_key.get());
    key.episode = episode;
  }
  give_({opens ? AlarmEvent::Kind::opened : AlarmEvent::Kind::closed, part.earlier_steps + steps,
         store::unless_unset(instant_), Access::make<Alarm>(key.episode, key.raised)});
}

std::optional<Time> Alarms::next_due() const {
  Time due = store::never;
  for (const Watch& watch : watches_) due = std::min(due, watch.next_due(instant_));
  return due == store::never || instant_ == store::no_time ? std::nullopt : std::optional{due + Duration{1}};
}

std::vector<Alarm> Alarms::open() const {
  std::vector<Alarm> alarms;
  for (const Watch& watch : watches_) {
    for (const Watch::Key* key : watch.open_keys()) alarms.push_back(Access::make<Alarm>(key->episode, key->raised));
  }
  return alarms;
}

}  // namespace infuse::runtime
