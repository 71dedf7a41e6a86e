#include "alarm/alarms.hpp"

#include "base/format.hpp"
#include "ops/violations.hpp"

namespace infuse::alarm {

using base::Element;
using detail::Access;

namespace {

/// The record that ends such a wait may have been sent during an absence, and yet has the time of its end.
bool waits_by_times_of_receipt(const language::Alarm& alarm, const language::Program& program) {
  return alarm.wait && std::ranges::any_of(program.constraints[alarm.constraint].variables, [&](const auto& variable) {
           return program.context_infos[variable.context].record->is_timed_by_receipt();
         });
}

}  // namespace

Alarms::Alarms(const Rules& rules, const plan::Plan& plan, InStepReaders& readers, Give give)
    : rules_(rules),
      program_(Access::program(rules)),
      plan_(plan),
      in_step_readers_(readers),
      give_(std::move(give)),
      by_constraint_(program_.constraints.size()) {
  if (program_.alarms.empty()) return;
  for (const language::Alarm& alarm : program_.alarms) {
    by_constraint_[alarm.constraint].push_back(static_cast<std::uint32_t>(states_.size()));
    silences_.push_back(plan::silence_of(program_.constraints[alarm.constraint], program_));
    states_.emplace_back(alarm, silences_.back().has_value() || waits_by_times_of_receipt(alarm, program_));
    awaits_records_ |= alarm.closes_at_good_record;
  }
  std::size_t fields = 0;
  for (const RecordInfo& record : program_.records) fields = std::max(fields, language::field_count(record));
  blank_ = base::BlankElement{fields};
}

void Alarms::pass_until(std::size_t steps, Time instant, const window::LogPart& part) {
  for (; !records_.empty() && records_.front().step < steps; records_ = records_.subspan(1)) {
    const window::Delta& delta = records_.front();
    if (delta.source == window::pushed || delta.source == window::looked_ahead)
      note_record(*delta.element, delta.source == window::looked_ahead, delta.step + 1, part);
  }
  pass_instants_until(instant, part);
}

void Alarms::pass_instants_until(Time instant, const window::LogPart& part) {
  instant_ = std::max(instant_, std::min(instant, part.first_clock));
  if (awaits_first_clock_ && (instant_ != window::no_time || has_given_up_waiting_)) end_wait_for_first_clock(part);
  while (instant_ < instant && next_concern_ < instant) {
    instant_ = std::max(instant_, next_concern_);
    const std::size_t steps = part.instants.count_until(instant_);
    next_concern_ = window::never;
    for (std::uint32_t number = 0; number < states_.size(); ++number) {
      Announcer announcer{*this, number, steps, part};
      states_[number].end_instant(instant_, announcer);
      next_concern_ = std::min(next_concern_, states_[number].next_concern(instant_));
    }
  }
  instant_ = instant;
}

void Alarms::await_first_clock(bool awaits) {
  has_given_up_waiting_ = awaits_first_clock_ && !awaits;
  awaits_first_clock_ |= awaits;
}

void Alarms::end_wait_for_first_clock(const window::LogPart& part) {
  awaits_first_clock_ = false;
  if (instant_ != window::no_time) excuse({window::no_time, instant_});
  for (std::uint32_t number = 0; number < states_.size(); ++number) {
    Announcer announcer{*this, number, 0, part};
    states_[number].reconsider_postponed(instant_, announcer);
    next_concern_ = std::min(next_concern_, states_[number].next_concern(instant_));
  }
}

void Alarms::excuse(state::Absence absence) {
  // A run that restarts again and again must not grow, and only its last absences can still matter.
  constexpr std::size_t most_absences = 64;
  if (absences_.size() == most_absences) absences_.erase(absences_.begin());
  absences_.push_back(absence);
}

std::optional<Time> Alarms::end_of_present_absence() const {
  std::optional<Time> end;
  for (const state::Absence& absence : absences_) {
    if (absence.from <= instant_ && instant_ < absence.to) end = std::max(end, std::optional{absence.to});
  }
  return end;
}

std::uint32_t Alarms::declared_constraint(const ops::LinkEvent& event) const {
  const std::size_t declared = program_.constraints.size();
  return event.constraint < declared ? event.constraint : plan_.doubts[event.constraint - declared].constraint;
}

AlarmEvent::Cause Alarms::ending_of(const ops::Link& link, std::uint32_t constraint) const {
  const bool has_expired = std::ranges::any_of(link, [&](const ops::Assignment& bound) {
    const std::uint32_t context = program_.constraints[constraint].variables[bound.variable].context;
    const std::optional<Duration> keep = program_.contexts[context].window.keep;
    return keep && bound.element->time + *keep <= instant_;
  });
  return has_expired ? AlarmEvent::Cause::expired : AlarmEvent::Cause::recovered;
}

void Alarms::note(const ops::LinkEvent& event, std::uint32_t number) {
  const std::uint32_t constraint = declared_constraint(event);
  const bool is_doubt = constraint != event.constraint;
  ops::Link leading;
  if (is_doubt) {
    const language::Variables variables = plan_.doubts[event.constraint - program_.constraints.size()].variables;
    std::ranges::copy_if(event.link, std::back_inserter(leading), [variables](const ops::Assignment& bound) {
      return (variables & language::only(bound.variable)) != 0;
    });
  }
  const ops::Link& link = is_doubt ? leading : event.link;
  const AlarmEvent::Cause ending = event.raised ? AlarmEvent::Cause::recovered : ending_of(link, constraint);
  read_key(number, link);
  if (is_doubt) {
    states_[number].note_doubt(event.raised, key_, ending);
  } else {
    states_[number].note(event, key_, instant_, ending);
  }
}

void Alarms::take(Events events, const window::LogPart& part) {
  for (const ops::LinkEvent* event : events) {
    for (const std::uint32_t number : by_constraint_[declared_constraint(*event)]) {
      const bool was_touched = states_[number].is_touched();
      note(*event, number);
      if (!was_touched && states_[number].is_touched()) touched_.push_back(number);
    }
  }
  if (touched_.size() > 1) std::ranges::sort(touched_);
  for (const std::uint32_t number : touched_) end_step(number, events.front()->step + 1, part);
  touched_.clear();
}

void Alarms::note_record(const Element& record, bool has_looked_ahead, std::size_t steps, const window::LogPart& part) {
  for (std::uint32_t number = 0; number < states_.size(); ++number) {
    if (!states_[number].awaits_good_records()) continue;
    const std::vector<language::Variable>& variables = program_.alarms[number].variables;
    const auto over_its_type = std::ranges::find_if(variables, [&](const language::Variable& variable) {
      const language::Window& window = program_.contexts[variable.context].window;
      return window.momentary && window.looks_ahead == has_looked_ahead &&
             program_.context_infos[variable.context].record == record.record;
    });
    if (over_its_type == variables.end()) continue;

    // A value that was not tested does not show that all is well.
    const std::optional<language::Test>& test = program_.constraints[program_.alarms[number].constraint].test;
    if (test && !base::equal(record.values()[test->outcome], true)) continue;
    pass_instants_until(part.instants[steps - 1], part);
    read_key(number, {{static_cast<std::uint32_t>(over_its_type - variables.begin()), &record}});
    Announcer announcer{*this, number, steps, part};
    states_[number].note_record(key_, announcer);
  }
}

void Alarms::end_step(std::uint32_t number, std::size_t steps, const window::LogPart& part) {
  Announcer announcer{*this, number, steps, part};
  states_[number].end_step(instant_, announcer);
  next_concern_ = std::min(next_concern_, states_[number].next_concern(instant_));
}

void Alarms::bind(const language::Alarm& alarm, const ops::Link& link, expr::Scope& scope) const {
  for (std::size_t variable = 0; variable < alarm.aliases.size(); ++variable) scope.bound[variable] = blank_.get();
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
  expr::Scope scope = in_step_readers_.scope_for_messages(steps);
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

std::shared_ptr<const detail::Episode> Alarms::episode_of(std::uint32_t number, const AlarmState::Key& key,
                                                          AlarmState::Opening opening) const {
  auto episode = std::make_shared<detail::Episode>(detail::Episode{program_.alarm_infos[number],
                                                                   {key.values.begin(), key.values.end()},
                                                                   window::unless_unset(key.since),
                                                                   std::move(opening.message),
                                                                   std::move(opening.violation)});
  for (const base::OwnedValue& part_of_key : episode->owned_key) episode->key.push_back(part_of_key.get());
  return episode;
}

void Alarms::open(std::uint32_t number, AlarmState::Key& key, AlarmState::Opening opening) const {
  key.episode = episode_of(number, key, std::move(opening));
}

void Alarms::Announcer::remember_last_violation(AlarmState::Key& key) {
  const ops::LinkEvent& last = key.last_standing();
  key.last_seen = std::make_unique<AlarmState::Opening>(
      AlarmState::Opening{alarms_.message(number_, last.link, steps_), ops::violation_of(last, alarms_.rules_)});
}

void Alarms::Announcer::open(AlarmState::Key& key) {
  if (!key.last_seen) remember_last_violation(key);
  alarms_.open(number_, key, std::move(*key.last_seen));
  give(key, AlarmEvent::Kind::opened, std::nullopt);
}

void Alarms::Announcer::close(AlarmState::Key& key) { give(key, AlarmEvent::Kind::closed, key.ending); }

void Alarms::Announcer::give(const AlarmState::Key& key, AlarmEvent::Kind kind,
                             std::optional<AlarmEvent::Cause> cause) {
  alarms_.in_step_readers_.trace(steps_);
  alarms_.give_({kind, part_.earlier_steps + steps_, window::unless_unset(alarms_.instant_),
                 Access::make<Alarm>(key.episode, key.raised), cause});
}

std::optional<Time> Alarms::Announcer::excused_until(const AlarmState::Key& key) {
  if (!alarms_.silences_[number_]) return alarms_.end_of_present_absence();
  if (alarms_.awaits_first_clock_) return window::never;
  if (alarms_.absences_.empty()) return std::nullopt;

  expr::Scope scope;
  scope.bound.fill(alarms_.blank_.get());
  Time last_heard = window::no_time;
  const auto hear = [&last_heard](const Element& element) {
    if (!element.managed) last_heard = std::max(last_heard, element.time);
  };
  if (key.last_seen) {
    for (const Binding& binding : key.last_seen->violation.bindings()) hear(Access::element(binding.record));
  } else {
    for (const auto& [variable, element] : key.last_standing().link) {
      hear(*element);
      scope.bound[variable] = element;
    }
  }

  const Duration allowance =
      alarms_.silences_[number_]->window_for(scope) + alarms_.program_.alarms[number_].wait.value_or(Duration::zero());
  std::optional<Time> until;
  for (const state::Absence& absence : alarms_.absences_) {
    const bool covers_now = absence.from <= alarms_.instant_ && alarms_.instant_ < absence.to + allowance;
    if (covers_now && last_heard <= absence.from) until = std::max(until, std::optional{absence.to + allowance});
  }
  return until;
}

std::optional<Time> Alarms::next_due() const {
  Time due = window::never;
  for (const AlarmState& alarm_state : states_) due = std::min(due, alarm_state.next_due(instant_));
  return due == window::never || instant_ == window::no_time ? std::nullopt : std::optional{due + Duration{1}};
}

std::vector<Alarm> Alarms::open() const {
  std::vector<Alarm> alarms;
  for (const AlarmState& alarm_state : states_) {
    for (const AlarmState::Key* key : alarm_state.keys()) {
      if (key->episode) alarms.push_back(Access::make<Alarm>(key->episode, key->raised));
    }
  }
  return alarms;
}

void Alarms::for_each_key(std::uint32_t alarm, const std::function<void(std::span<const Value>)>& visit) const {
  std::vector<Value> values;
  for (const AlarmState::Key* key : states_[alarm].keys()) {
    values.clear();
    for (const base::OwnedValue& value : key->values) values.push_back(value.get());
    visit(values);
  }
}

std::vector<Alarm> Alarms::waiting() const {
  std::vector<Alarm> alarms;
  for (std::uint32_t number = 0; number < states_.size(); ++number) {
    for (const AlarmState::Key* key : states_[number].keys()) {
      if (!key->is_failing || key->episode) continue;
      Violation violation =
          key->last_seen ? key->last_seen->violation : ops::violation_of(key->last_standing(), rules_);
      alarms.push_back(Access::make<Alarm>(episode_of(number, *key, {"", std::move(violation)}), key->raised));
    }
  }
  return alarms;
}

}  // namespace infuse::alarm
