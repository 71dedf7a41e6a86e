#pragma once

#include <boost/intrusive/set.hpp>

#include "base/hash_table.hpp"
#include "window/delta_writer.hpp"
#include "window/departure_log.hpp"
#include "window/per_key.hpp"

namespace infuse::window {

/// For `previous`, this has the record of each key that was accepted last. It keeps that one live, and makes no step.
class LastValueTable {
 public:
  LastValueTable(const language::Lookback& plan, DeltaWriter& writer)
      : key_{plan.per}, within_(plan.within), writer_(writer) {}

  /// Null if there is none. The next three are about the element that was given here last.
  const base::Element* recall(const base::Element& element) {
    hash_ = key_.hash(element);
    found_ = by_key_.find(hash_, [&](const Entry& entry) { return key_.is_shared_by(element, *entry.element); });
    return recalled();
  }

  [[nodiscard]] const base::Element* recalled() const { return found_ ? found_->element : nullptr; }
  [[nodiscard]] bool would_keep(const base::Element& element) const {
    return !within_ || element.time + *within_ > writer_.clock();
  }

  /// Whether a late element would have found a record here, or been found by the next, had it come in time.
  [[nodiscard]] bool is_too_late_for(const base::Element& element) const {
    return !would_keep(element) || (!found_ && forgotten_.has_any_after(hash_, element.time));
  }

  [[nodiscard]] DepartureLog& forgotten() { return forgotten_; }

  void remember(base::Element* element) {
    if (!would_keep(*element)) {
      if (found_) forget(*found_);
      return;
    }
    Entry& entry = found_ ? *found_ : by_key_.insert(hash_);
    if (found_) release(entry);
    writer_.retain(entry.element = element);
    if (within_) by_time_.insert(by_time_.end(), entry);
  }

  [[nodiscard]] std::vector<std::uint64_t> members() const {
    std::vector<std::uint64_t> arrivals;
    by_key_.for_each([&arrivals](const Entry& entry) { arrivals.push_back(entry.element->arrival); });
    return arrivals;
  }

  /// After the clock has moved.
  void forget_expired() {
    while (!by_time_.empty() && !would_keep(*by_time_.begin()->element)) {
      Entry& oldest = *by_time_.begin();
      forgotten_.note(key_.hash(*oldest.element), oldest.element->time + *within_);
      forget(oldest);
    }
  }

 private:
  struct Entry : boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    base::Element* element = nullptr;
    bool operator<(const Entry& other) const { return element->time < other.element->time; }
  };

  void release(Entry& entry) {
    if (within_) by_time_.erase(by_time_.iterator_to(entry));
    writer_.release(entry.element);
  }

  void forget(Entry& entry) {
    release(entry);
    by_key_.erase(entry);
  }

  PerKey key_;
  std::optional<Duration> within_;
  DeltaWriter& writer_;
  base::HashTable<Entry> by_key_;
  boost::intrusive::multiset<Entry> by_time_;
  DepartureLog forgotten_;
  std::uint64_t hash_ = 0;
  Entry* found_ = nullptr;
};

}  // namespace infuse::window
