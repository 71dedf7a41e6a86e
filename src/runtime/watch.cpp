#include "runtime/watch.hpp"

#include <algorithm>
#include <numeric>

namespace infuse::runtime {
namespace {

/// Missing is lowest. Under `--by` a key can be a text in one record type and a number in another.
bool is_lower(const Watch::Key* a, const Watch::Key* b) {
  return std::ranges::lexicographical_compare(
      a->values, b->values, [](const base::OwnedValue& x, const base::OwnedValue& y) {
        const std::partial_ordering order = base::compare(x.get(), y.get());
        return order == std::partial_ordering::unordered ? std::pair{!x.get().missing(), base::is_text(x.get())} <
                                                               std::pair{!y.get().missing(), base::is_text(y.get())}
                                                         : order < 0;
      });
}

}  // namespace

const ops::LinkEvent& Watch::Key::last_standing() const {
  if (candidates.empty()) return *just_raised_;
  return std::ranges::max_element(candidates, {}, [](const auto& candidate) { return candidate.second.first; })
      ->second.second;
}

Watch::Key& Watch::find_or_add(std::span<const Value> values, Time instant) {
  const auto is_it = [values](const Key& key) {
    return std::ranges::equal(values, key.values, base::is_same_key, {}, &base::OwnedValue::get);
  };
  if (!touched_.empty() && is_it(*touched_.back())) return *touched_.back();
  const std::uint64_t hash = std::accumulate(values.begin(), values.end(), std::uint64_t{0}, base::hash);
  if (Key* const known = keys_.find(hash, is_it)) return *known;
  Key& key = keys_.insert(hash);
  key.values.assign(values.begin(), values.end());
  key.since = instant;
  return key;
}

bool Watch::note(const ops::LinkEvent& event, std::span<const Value> values, Time instant) {
  Key& key = find_or_add(values, instant);
  const bool remembers = wait_ && !key.episode, is_first = touched_.empty();
  if (event.raised) {
    ++key.standing_, ++key.raised;
    key.just_raised_ = &event;
    if (remembers) key.candidates.try_emplace(event.link, key.raised, event);
  } else {
    --key.standing_;
    if (remembers) key.candidates.erase(event.link);
  }
  if (!std::exchange(key.touched_, true)) touched_.push_back(&key);
  return is_first;
}

void Watch::end_step(Time instant, const Announce& announce) {
  for (Key* key : touched_) {
    key->touched_ = false;
    if (!key->episode && wait_) {
      if (!std::exchange(key->unsettled_, true)) unsettled_.push_back(key);
    } else if (key->episode && key->standing_ > 0) {
      key->unlink();
    } else if (key->episode && clear_after_) {
      wait(*key, instant);
    } else {
      changing_.push_back(key);
    }
  }
  touched_.clear();
  if (!changing_.empty()) announce_changes(announce);
}

void Watch::end_instant(Time instant, const Announce& announce) {
  for (Key* key : unsettled_) {
    key->unsettled_ = false;
    if (key->standing_ == 0) {
      keys_.erase(*key);
    } else if (!key->is_linked()) {
      key->since = instant;
      wait(*key, instant);
    }
  }
  unsettled_.clear();
  for (Timers* timers : {&recovering_, &waiting_}) {
    for (; !timers->empty() && timers->front().due_ <= instant; timers->pop_front())
      changing_.push_back(&timers->front());
  }
  if (!changing_.empty()) announce_changes(announce);
}

void Watch::announce_changes(const Announce& announce) {
  std::ranges::sort(
      changing_, [](const Key* a, const Key* b) { return !a->episode != !b->episode ? !b->episode : is_lower(a, b); });
  for (Key* key : changing_) {
    const bool opens = !key->episode;
    announce(*key, opens);
    opens ? key->candidates.clear() : keys_.erase(*key);
  }
  changing_.clear();
}

Time Watch::first_timer() const {
  const auto first = [](const Timers& timers) { return timers.empty() ? store::never : timers.front().due_; };
  return std::min(first(waiting_), first(recovering_));
}

Time Watch::next_due(Time instant) const {
  const auto is_failing = [](const Key& key) { return key.standing_ > 0; };
  Time due = recovering_.empty() ? store::never : std::max(recovering_.front().due_, instant);
  if (const auto first = std::ranges::find_if(waiting_, is_failing); first != waiting_.end())
    return std::min(due, std::max(first->due_, instant));
  return std::ranges::any_of(unsettled_, [&](const Key* key) { return is_failing(*key); })
             ? std::min(due, instant + *wait_)
             : due;
}

std::vector<const Watch::Key*> Watch::keys() const {
  std::vector<const Key*> all;
  keys_.find_any([&all](const Key& key) { return all.push_back(&key), false; });
  std::ranges::sort(all, is_lower);
  return all;
}

std::optional<Time> Watch::waits_from(const Key& key) const {
  return key.is_linked() ? std::optional{key.due_ - *wait_of(key)} : std::nullopt;
}

void Watch::wait(Key& key, Time from) {
  if (key.is_linked() || !wait_of(key)) return;
  key.due_ = from + *wait_of(key);
  (key.episode ? recovering_ : waiting_).push_back(key);
}

Watch::Key& Watch::resume(std::span<const Value> values, Time since, std::uint64_t raised) {
  Key& key = find_or_add(values, since);
  key.unlink();
  key.raised = raised;
  if (!std::exchange(key.touched_, true)) touched_.push_back(&key);
  return key;
}

void Watch::note_again(const ops::LinkEvent& raising, std::span<const Value> values, Time instant,
                       const Candidate* earlier) {
  note(raising, values, instant);
  Key& key = find_or_add(values, instant);
  --key.raised;
  const auto own = key.candidates.find(raising.link);
  if (!earlier || own == key.candidates.end()) return;
  own->second.first = earlier->first;
  if (earlier->second.readings) own->second.second.readings = earlier->second.readings;
}

/// New rules may have taken away the `for` that such a key was waiting out.
void Watch::forget_idle() {
  std::erase_if(touched_, [this](Key* key) {
    const bool is_idle = !wait_ && !key->episode && key->standing_ == 0;
    if (is_idle) keys_.erase(*key);
    return is_idle;
  });
}

}  // namespace infuse::runtime
