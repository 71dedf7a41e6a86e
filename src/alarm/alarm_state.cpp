#include "alarm/alarm_state.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace infuse::alarm {
namespace {

/// Missing is lowest. Under `--by` a key can be a text in one record type and a number in another.
bool is_lower(const AlarmState::Key* a, const AlarmState::Key* b) {
  return std::ranges::lexicographical_compare(
      a->values, b->values, [](const base::OwnedValue& x, const base::OwnedValue& y) {
        const std::partial_ordering order = base::compare(x.get(), y.get());
        return order == std::partial_ordering::unordered ? std::pair{!x.get().missing(), base::is_text(x.get())} <
                                                               std::pair{!y.get().missing(), base::is_text(y.get())}
                                                         : order < 0;
      });
}

std::uint64_t hash_of(std::span<const Value> values) {
  return std::accumulate(values.begin(), values.end(), std::uint64_t{0}, base::hash);
}

/// Tests whether an entry of a table has these values.
auto with_values(std::span<const Value> values) {
  return [values](const auto& entry) {
    return std::ranges::equal(values, entry.values, base::is_same_key, {}, &base::OwnedValue::get);
  };
}

}  // namespace

const ops::LinkEvent& AlarmState::Key::last_standing() const {
  if (standing_ == 0) return just_cleared_->second;
  if (candidates.empty()) return *just_raised_;
  return std::ranges::max_element(candidates, {}, [](const auto& candidate) { return candidate.second.first; })
      ->second.second;
}

AlarmState::Key& AlarmState::find_or_add(std::span<const Value> values, Time instant) {
  if (!touched_.empty() && with_values(values)(*touched_.back())) return *touched_.back();
  const std::uint64_t hash = hash_of(values);
  if (Key* const known = keys_.find(hash, with_values(values))) return *known;
  Key& key = keys_.insert(hash);
  key.values.assign(values.begin(), values.end());
  key.since = instant;
  return key;
}

void AlarmState::touch(Key& key, AlarmEvent::Cause ending) {
  key.ending_in_step_ = key.touched_ ? std::max(key.ending_in_step_, ending) : ending;
  if (!key.touched_) touched_.push_back(&key);
  key.touched_ = true;
}

void AlarmState::note(const ops::LinkEvent& event, std::span<const Value> values, Time instant,
                      AlarmEvent::Cause ending) {
  Key& key = find_or_add(values, instant);
  touch(key, ending);
  const bool remembers = (wait_ || can_be_excused_) && !key.episode;
  if (event.raised) {
    ++key.standing_;
    ++key.raised;
    key.just_raised_ = &event;
    if (remembers) key.candidates.try_emplace(event.link, key.raised, event);
    return;
  }
  assert(key.standing_ > 0);
  --key.standing_;
  if (!remembers) return;
  const auto cleared = key.candidates.extract(event.link);
  if (cleared && (!key.just_cleared_ || key.just_cleared_->first < cleared.mapped().first))
    key.just_cleared_ = std::make_unique<Candidate>(std::move(cleared.mapped()));
}

void AlarmState::note_doubt(bool begins, std::span<const Value> values, AlarmEvent::Cause ending) {
  const std::uint64_t hash = hash_of(values);
  Doubts* doubts = doubts_.find(hash, with_values(values));
  if (begins) {
    if (!doubts) {
      doubts = &doubts_.insert(hash);
      doubts->values.assign(values.begin(), values.end());
    }
    ++doubts->count;
    return;
  }
  assert(doubts != nullptr);
  --doubts->count;
  if (doubts->count > 0) return;
  doubts_.erase(*doubts);
  if (Key* const key = keys_.find(hash, with_values(values))) touch(*key, ending);
}

bool AlarmState::is_in_doubt(const Key& key) const {
  if (doubts_.empty()) return false;
  boost::container::small_vector<Value, 4> values;
  for (const base::OwnedValue& value : key.values) values.push_back(value.get());
  const std::span<const Value> all{values.data(), values.size()};
  return doubts_.find(hash_of(all), with_values(all)) != nullptr;
}

void AlarmState::update_failing(Key& key, Listener& listener) {
  const bool was_failing = key.is_failing;

  // After a reload, a waiting key may have no violation left that it could open with.
  const bool can_go_on = key.episode || key.last_seen || key.just_cleared_;
  key.is_failing = key.standing_ > 0 || (was_failing && can_go_on && is_in_doubt(key));
  if (was_failing && !key.is_failing) key.ending = key.ending_in_step_;
  if (key.standing_ > 0 || !key.is_failing) {
    key.last_seen.reset();
  } else if (key.just_cleared_) {
    listener.remember_last_violation(key);
  }
  key.just_cleared_.reset();
}

void AlarmState::end_step(Time instant, Listener& listener) {
  for (Key* key : touched_) {
    key->touched_ = false;
    update_failing(*key, listener);
    if (!key->episode && (wait_ || key->is_postponed_)) {
      if (!key->unsettled_) unsettled_.push_back(key);
      key->unsettled_ = true;
    } else if (key->episode && key->is_failing) {
      key->unlink();
    } else if (key->episode && clear_after_) {
      wait(*key, instant);
    } else if (!key->episode || !closes_at_good_record_) {
      changing_.push_back(key);
    }
  }
  touched_.clear();
  if (!changing_.empty()) announce_changes(listener);
}

void AlarmState::note_record(std::span<const Value> values, Listener& listener) {
  Key* const key = keys_.find(hash_of(values), with_values(values));
  if (!key || key->is_failing || is_in_doubt(*key)) return;
  key->ending = AlarmEvent::Cause::recovered;
  changing_.push_back(key);
  announce_changes(listener);
}

void AlarmState::end_instant(Time instant, Listener& listener) {
  for (Key* key : unsettled_) {
    key->unsettled_ = false;
    if (!key->is_failing) {
      keys_.erase(*key);
    } else if (!key->is_linked()) {
      key->since = instant;
      wait(*key, instant);
    }
  }
  unsettled_.clear();
  for (Timers* timers : {&recovering_, &waiting_, &postponed_}) {
    for (; !timers->empty() && timers->front().due_ <= instant; timers->pop_front())
      changing_.push_back(&timers->front());
  }
  if (!changing_.empty()) announce_changes(listener);
}

void AlarmState::reconsider_postponed(Time instant, Listener& listener) {
  if (wait_) return;
  for (Key* key : unsettled_) {
    key->unsettled_ = false;
    if (!key->is_failing) keys_.erase(*key);
  }
  unsettled_.clear();
  for (; !postponed_.empty(); postponed_.pop_front()) {
    postponed_.front().since = instant;
    changing_.push_back(&postponed_.front());
  }
  announce_changes(listener);
}

void AlarmState::announce_changes(Listener& listener) {
  // Closings come before openings, and each are ordered by key.
  std::ranges::sort(changing_, [](const Key* a, const Key* b) {
    const bool a_closes = a->episode != nullptr;
    const bool b_closes = b->episode != nullptr;
    return a_closes != b_closes ? a_closes : is_lower(a, b);
  });
  for (Key* key : changing_) {
    if (key->episode) {
      listener.close(*key);
      keys_.erase(*key);
      continue;
    }
    const std::optional<Time> excused_until = can_be_excused_ ? listener.excused_until(*key) : std::nullopt;
    key->is_postponed_ = excused_until.has_value();
    if (excused_until) {
      key->due_ = *excused_until;
      postponed_.push_back(*key);
    } else {
      listener.open(*key);
      key->candidates.clear();
      key->last_seen.reset();
    }
  }
  changing_.clear();
}

Time AlarmState::first_timer() const {
  const auto first = [](const Timers& timers) { return timers.empty() ? window::never : timers.front().due_; };
  return std::min({first(waiting_), first(postponed_), first(recovering_)});
}

Time AlarmState::next_due(Time instant) const {
  Time due = recovering_.empty() ? window::never : recovering_.front().due_;
  for (const Timers* timers : {&waiting_, &postponed_}) {
    const auto first = std::ranges::find_if(*timers, &Key::is_failing);
    if (first != timers->end()) due = std::min(due, first->due_);
  }
  const auto starts_waiting = [](const Key* key) { return key->is_failing && !key->is_linked(); };
  if (wait_ && std::ranges::any_of(unsettled_, starts_waiting)) due = std::min(due, instant + *wait_);
  return std::max(due, instant);
}

std::vector<const AlarmState::Key*> AlarmState::keys() const {
  std::vector<const Key*> all;
  keys_.for_each([&all](const Key& key) { all.push_back(&key); });
  std::ranges::sort(all, is_lower);
  return all;
}

std::optional<Time> AlarmState::waits_from(const Key& key) const {
  if (key.is_postponed_) return wait_ ? std::optional{key.since} : std::nullopt;
  return key.is_linked() ? std::optional{key.due_ - *wait_of(key)} : std::nullopt;
}

void AlarmState::wait(Key& key, Time from) {
  if (key.is_linked() || !wait_of(key)) return;
  key.due_ = from + *wait_of(key);
  (key.episode ? recovering_ : waiting_).push_back(key);
}

AlarmState::Key& AlarmState::resume(std::span<const Value> values, Time since, std::uint64_t raised) {
  Key& key = find_or_add(values, since);
  key.unlink();
  key.raised = raised;
  touch(key, AlarmEvent::Cause::reloaded);
  return key;
}

/// It returns the candidate that the violation has become, if its key waits to open.
AlarmState::Candidate* AlarmState::note_again(const ops::LinkEvent& raising, std::span<const Value> values,
                                              Time instant) {
  note(raising, values, instant, AlarmEvent::Cause::reloaded);
  Key& key = find_or_add(values, instant);
  --key.raised;
  const auto own = key.candidates.find(raising.link);
  return own == key.candidates.end() ? nullptr : &own->second;
}

/// New rules may have taken away the `for` that such a key was waiting out.
void AlarmState::forget_idle() {
  std::erase_if(touched_, [this](Key* key) {
    const bool is_idle =
        !wait_ && !key->episode && key->standing_ == 0 && !(can_be_excused_ && key->last_seen && is_in_doubt(*key));
    if (is_idle) keys_.erase(*key);
    return is_idle;
  });
}

}  // namespace infuse::alarm
