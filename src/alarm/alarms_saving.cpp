// How the alarms give their state, and how new ones take that over.
#include "alarm/alarms.hpp"
#include "ops/violations.hpp"

namespace infuse::alarm {
namespace {

std::uint64_t hash_of(const ops::LinkEvent& raising, const language::Program& program) {
  std::uint64_t hash = 0;
  for (const auto& [variable, element] : raising.link)
    hash = state::link_hash(hash, program.constraints[raising.constraint].variables[variable].name, element->arrival);
  return hash;
}

/// The entries are sorted by their links. Null if there is none for this one.
template <typename Entry>
const Entry* entry_for(std::uint64_t link, const std::vector<Entry>& entries) {
  const auto found = std::ranges::equal_range(entries, link, {}, &Entry::link);
  return found.empty() ? nullptr : &found.front();
}

}  // namespace

void Alarms::add_to(state::State& state) const {
  state.absences = absences_;
  state.awaits_first_clock = awaits_first_clock_;
  for (std::size_t number = 0; number < states_.size(); ++number) {
    const AlarmState& alarm_state = states_[number];
    const std::vector<const AlarmState::Key*> own_keys = alarm_state.keys();
    std::vector<state::KeyState>& keys = state.alarms[program_.alarm_infos[number].name];
    keys.reserve(own_keys.size());
    for (const AlarmState::Key* key : own_keys) {
      state::KeyState& saved = keys.emplace_back(state::KeyState{.values = {key->values.begin(), key->values.end()},
                                                                 .since = window::unless_unset(key->since),
                                                                 .raised = key->raised,
                                                                 .waits_from = alarm_state.waits_from(*key),
                                                                 .is_failing = key->is_failing,
                                                                 .ending = key->ending});
      if (key->episode)
        saved.opening = {key->episode->message, state::cause_of(key->episode->violation, true, state.contents)};
      if (key->last_seen)
        saved.last_seen = {key->last_seen->message, state::cause_of(key->last_seen->violation, true, state.contents)};
      saved.ranks.reserve(key->candidates.size());
      for (const auto& [link, candidate] : key->candidates) {
        const auto& [place, raising] = candidate;
        saved.ranks.push_back({hash_of(raising, program_), place});
        if (raising.readings)
          saved.reasons.push_back({saved.ranks.back().link, ops::violation_of(raising, rules_).reason()});
      }
    }
  }
}

void Alarms::resume_keys(state::State& state) {
  absences_ = state.absences;
  awaits_first_clock_ = state.awaits_first_clock.value_or(false);
  resumed_.resize(states_.size());
  for (std::uint32_t number = 0; number < states_.size(); ++number) {
    const auto saved = state.alarms.extract(program_.alarm_infos[number].name);
    if (!saved) continue;
    resumed_[number].goes_on = true;
    std::vector<state::KeyState*> by_wait;
    std::size_t ranks = 0;
    for (state::KeyState& key : saved.mapped()) {
      by_wait.push_back(&key);
      ranks += key.ranks.size();
    }
    resumed_[number].ranks.reserve(ranks);
    std::ranges::stable_sort(by_wait, {}, &state::KeyState::waits_from);
    for (state::KeyState* key : by_wait) resume_key(number, *key, state.contents);
    std::ranges::sort(resumed_[number].ranks, {}, &state::KeyState::Rank::link);
    std::ranges::sort(resumed_[number].reasons, {}, &state::KeyState::Reason::link);
  }
}

void Alarms::resume_key(std::uint32_t number, state::KeyState& saved, const state::Contents& contents) {
  const auto opening_of =
      [&](const std::optional<state::KeyState::Opening>& opening) -> std::optional<AlarmState::Opening> {
    const std::optional<ops::LinkEvent> cause =
        opening ? state::raising_of(opening->cause, rules_, contents) : std::nullopt;
    if (!cause) return std::nullopt;
    return AlarmState::Opening{opening->message, ops::violation_of(*cause, rules_)};
  };
  key_.resize(saved.values.size());
  std::ranges::transform(saved.values, key_.begin(), &base::OwnedValue::get);
  AlarmState::Key& key = states_[number].resume(key_, saved.since.value_or(window::no_time), saved.raised);
  key.is_failing = saved.is_failing.value_or(false);
  key.ending = saved.ending.value_or(AlarmEvent::Cause::recovered);
  if (std::optional<AlarmState::Opening> opening = opening_of(saved.opening)) open(number, key, std::move(*opening));
  if (std::optional<AlarmState::Opening> last_seen = opening_of(saved.last_seen))
    key.last_seen = std::make_unique<AlarmState::Opening>(std::move(*last_seen));
  if (saved.waits_from) states_[number].wait(key, *saved.waits_from);
  std::ranges::copy(saved.ranks, std::back_inserter(resumed_[number].ranks));
  std::ranges::move(saved.reasons, std::back_inserter(resumed_[number].reasons));
  saved = {};
}

void Alarms::resume(Events standing, const std::vector<bool>& is_new, const window::LogPart& part) {
  instant_ = part.clock;
  for (std::size_t place = 0; place < standing.size(); ++place) {
    const ops::LinkEvent& event = *standing[place];
    const bool is_doubt = declared_constraint(event) != event.constraint;
    for (const std::uint32_t number : by_constraint_[declared_constraint(event)]) {
      if (is_doubt || !resumed_[number].goes_on || is_new[place]) {
        note(event, number);
        continue;
      }
      read_key(number, event.link);
      AlarmState::Candidate* const candidate = states_[number].note_again(event, key_, instant_);
      if (!candidate) continue;
      const std::uint64_t link = hash_of(event, program_);
      if (const state::KeyState::Rank* rank = entry_for(link, resumed_[number].ranks)) candidate->first = rank->place;
      if (const state::KeyState::Reason* reason = entry_for(link, resumed_[number].reasons))
        candidate->second.readings = std::make_shared<const reason::Readings>(reason::Readings{{}, reason->text});
    }
  }
  resumed_.clear();
  for (std::uint32_t number = 0; number < states_.size(); ++number) {
    states_[number].forget_idle();
    end_step(number, part.instants.size(), part);
  }
}

}  // namespace infuse::alarm
