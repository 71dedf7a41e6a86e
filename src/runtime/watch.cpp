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
  if (candidates_.empty()) return *just_raised_;
  return std::ranges::max_element(candidates_, {}, [](const auto& candidate) { return candidate.second.first; })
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
    if (remembers) key.candidates_.try_emplace(event.link, key.raised, event);
  } else {
    --key.standing_;
    if (remembers) key.candidates_.erase(event.link);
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
      key->due_ = instant + *clear_after_;
      recovering_.push_back(*key);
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
      key->due_ = instant + *wait_;
      waiting_.push_back(*key);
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
    opens ? key->candidates_.clear() : keys_.erase(*key);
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
    return std::min(due, first->due_);
  return std::ranges::any_of(unsettled_, [&](const Key* key) { return is_failing(*key); })
             ? std::min(due, instant + *wait_)
             : due;
}

std::vector<const Watch::Key*> Watch::open_keys() const {
  std::vector<const Key*> open;
  keys_.find_any([&open](const Key& key) { return key.episode ? open.push_back(&key) : void(), false; });
  std::ranges::sort(open, is_lower);
  return open;
}

}  // namespace infuse::runtime
