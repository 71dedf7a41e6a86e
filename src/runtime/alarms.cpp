#include "runtime/alarms.hpp"

#include <numeric>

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
  for (const std::uint32_t number : touched_) end_step(number, events.front()->step + 1, part);
  touched_.clear();
}

void Alarms::end_step(std::uint32_t number, std::size_t steps, const store::Part& part) {
  const auto tell = [&](Watch::Key& key, bool opens) { announce(number, key, opens, steps, part); };
  watches_[number].end_step(instant_, std::cref(tell));
  next_concern_ = std::min(next_concern_, watches_[number].next_concern(instant_));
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

void Alarms::open(std::uint32_t number, Watch::Key& key, std::string message, const ops::LinkEvent& cause) const {
  const auto episode = std::make_shared<Episode>(Episode{program_.alarm_infos[number],
                                                         {key.values.begin(), key.values.end()},
                                                         store::unless_unset(key.since),
                                                         std::move(message),
                                                         violation_of(cause, rules_)});
  for (const base::OwnedValue& part_of_key : episode->owned_key) episode->key.push_back(part_of_key.get());
  key.episode = episode;
}

void Alarms::announce(std::uint32_t number, Watch::Key& key, bool opens, std::size_t steps, const store::Part& part) {
  followers_.trace(steps);
  if (opens) open(number, key, message(number, key.last_standing().link, steps), key.last_standing());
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
    for (const Watch::Key* key : watch.keys()) {
      if (key->episode) alarms.push_back(Access::make<Alarm>(key->episode, key->raised));
    }
  }
  return alarms;
}

void Alarms::add_to(State& state) const {
  for (auto info = program_.alarm_infos.begin(); const Watch& watch : watches_) {
    std::vector<KeyState>& keys = state.alarms[info++->name];
    for (const Watch::Key* key : watch.keys()) {
      KeyState& saved = keys.emplace_back(KeyState{{key->values.begin(), key->values.end()},
                                                   store::unless_unset(key->since),
                                                   key->raised,
                                                   watch.waits_from(*key)});
      if (key->episode)
        saved.opening = {key->episode->message, cause_of(key->episode->violation, true, state.contents)};
      for (const auto& [link, candidate] : key->candidates) {
        const auto& [place, raising] = candidate;
        saved.candidates.push_back(
            {place, cause_of(violation_of(raising, rules_), raising.readings != nullptr, state.contents)});
      }
    }
  }
}

void Alarms::resume(const State& state, std::span<const ops::LinkEvent> standing, const std::vector<bool>& is_new,
                    const store::Part& part) {
  instant_ = part.clock;
  for (std::uint32_t number = 0; Watch & watch : watches_) {
    const auto saved = state.alarms.find(program_.alarm_infos[number].name);
    const bool goes_on = saved != state.alarms.end();
    const Places places = resume_keys(number, goes_on ? saved->second : std::span<const KeyState>{}, state.contents);
    for (const ops::LinkEvent& event :
         std::ranges::equal_range(standing, program_.alarms[number].constraint, {}, &ops::LinkEvent::constraint)) {
      read_key(number, event.link);
      if (!goes_on || is_new[static_cast<std::size_t>(&event - standing.data())]) {
        watch.note(event, key_, instant_);
      } else {
        const auto earlier = places.find(event.link);
        watch.note_again(event, key_, instant_, earlier == places.end() ? nullptr : &earlier->second);
      }
    }
    watch.forget_idle();
    end_step(number++, part.instants.size(), part);
  }
}

/// Returns their candidates.
Alarms::Places Alarms::resume_keys(std::uint32_t number, std::span<const KeyState> keys,
                                   const store::Contents& contents) {
  std::vector<const KeyState*> by_wait(keys.size());
  std::iota(by_wait.begin(), by_wait.end(), keys.data());
  std::ranges::stable_sort(by_wait, {}, &KeyState::waits_from);
  Places places{ops::comes_before};
  for (const KeyState* saved : by_wait) {
    key_.resize(saved->values.size());
    std::ranges::transform(saved->values, key_.begin(), &base::OwnedValue::get);
    Watch::Key& key = watches_[number].resume(key_, saved->since.value_or(store::no_time), saved->raised);
    const auto cause = saved->opening ? raising_of(saved->opening->cause, rules_, contents) : std::nullopt;
    if (cause) open(number, key, saved->opening->message, *cause);
    if (saved->waits_from) watches_[number].wait(key, *saved->waits_from);
    for (const auto& [place, candidate] : saved->candidates) {
      if (const std::optional<ops::LinkEvent> raising = raising_of(candidate, rules_, contents))
        places.try_emplace(raising->link, place, *raising);
    }
  }
  return places;
}

}  // namespace infuse::runtime
