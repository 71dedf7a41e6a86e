// An aggregate over values that leave in the order in which they came. It takes any type but text.
//
// A window keeps the values, and a summary of them from which the aggregate can be read. The commonest aggregates have
// summaries of their own, which take no branch that depends on a value. The others use an `Accumulator`.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>

#include "aggregate/accumulator.hpp"
#include "aggregate/ordering.hpp"
#include "base/ring.hpp"

namespace infuse::aggregate {

/// What all the windows of one aggregate have in common.
struct WindowQuery {
  Question question;
  Type type;  ///< It is that of the values.
};

class WindowEntry {
 public:
  WindowEntry() = default;
  WindowEntry(Time time, bool has_value, std::int64_t key)
      : time_and_flag_(2 * time.time_since_epoch().count() + (has_value ? 1 : 0)), key_(key) {}

  [[nodiscard]] Time time() const { return Time{Duration{time_and_flag_ >> 1}}; }

  /// A missing value only takes up a place, and its key means nothing.
  [[nodiscard]] bool has_value() const { return (time_and_flag_ & 1) != 0; }
  [[nodiscard]] std::int64_t key() const { return key_; }

 private:
  std::int64_t time_and_flag_ = 0;
  std::int64_t key_ = 0;
};

using WindowEntries = base::Ring<WindowEntry>;

// Each summary has the same three functions. `add` gets only values that are there. `remove_oldest` gets all the
// entries, with the one that leaves at the front. `answer` also gets the number of values that are there.

class CountSummary {
 public:
  static void add(const WindowQuery& /*query*/, Time /*time*/, std::int64_t /*key*/) {}
  static void remove_oldest(const WindowQuery& /*query*/, const WindowEntries& /*entries*/) {}
  static Value answer(const WindowQuery& /*query*/, std::size_t values) { return static_cast<std::int64_t>(values); }
};

/// For `min` and `max`. The entries are in two parts. Each of the older part knows the best from itself to that part's
/// end, and of the newer part only the best is known. When the older part runs out, the newer takes its place.
template <bool IsMax>
class ExtremeSummary {
 public:
  void add(const WindowQuery& /*query*/, Time /*time*/, std::int64_t key) {
    best_of_newer_ = better(best_of_newer_, key);
  }

  void remove_oldest(const WindowQuery& /*query*/, const WindowEntries& entries) {
    if (bests_of_older_.empty()) [[unlikely]]
      make_all_older(entries);
    bests_of_older_.pop_back();
  }

  [[nodiscard]] Value answer(const WindowQuery& query, std::size_t values) const {
    const std::int64_t best = better(best_of_newer_, bests_of_older_.empty() ? worst : bests_of_older_.back());
    return values == 0 ? Value{} : from_sort_key(best, query.type);
  }

 private:
  static constexpr std::int64_t worst = IsMax ? INT64_MIN : INT64_MAX;
  static std::int64_t better(std::int64_t a, std::int64_t b) { return IsMax ? std::max(a, b) : std::min(a, b); }

  [[gnu::noinline]] void make_all_older(const WindowEntries& entries) {
    bests_of_older_.resize(entries.size());
    std::int64_t best = worst;
    for (std::uint32_t age = 0; age < entries.size(); ++age) {
      const WindowEntry& entry = entries[entries.size() - 1 - age];
      best = better(best, entry.has_value() ? entry.key() : worst);
      bests_of_older_[age] = best;
    }
    best_of_newer_ = worst;
  }

  std::int64_t best_of_newer_ = worst;
  std::vector<std::int64_t> bests_of_older_;  // That of the oldest entry is at the back.
};

/// For the quantiles of a few values. Each change rewrites all the places, which is quicker than a search.
template <std::size_t MostValues>
class FewSortedSummary {
 public:
  FewSortedSummary() { sorted_.fill(vacant); }

  void add(const WindowQuery& /*query*/, Time /*time*/, std::int64_t key) {
#pragma GCC unroll 32
    for (std::size_t place = MostValues - 1; place > 0; --place)
      sorted_[place] = std::min(sorted_[place], std::max(sorted_[place - 1], key));
    sorted_[0] = std::min(sorted_[0], key);
  }

  void remove_oldest(const WindowQuery& /*query*/, const WindowEntries& entries) {
    if (!entries.front().has_value()) return;
    const std::int64_t key = entries.front().key();
#pragma GCC unroll 32
    for (std::size_t place = 0; place + 1 < MostValues; ++place)
      sorted_[place] = sorted_[place + static_cast<std::size_t>(sorted_[place] >= key)];
    sorted_.back() = vacant;
  }

  [[nodiscard]] Value answer(const WindowQuery& query, std::size_t values) const {
    if (values == 0) return {};
    return quantile_of(values, query.question.share,
                       [&](std::size_t place) { return from_sort_key(sorted_[place], query.type); });
  }

 private:
  static constexpr std::int64_t vacant = INT64_MAX;  // It sorts after every value.

  std::array<std::int64_t, MostValues> sorted_{};
};

class AccumulatedSummary {
 public:
  void add(const WindowQuery& query, Time time, std::int64_t key) {
    accumulator(query).add(from_sort_key(key, query.type), {time, ++added_});
  }

  void remove_oldest(const WindowQuery& query, const WindowEntries& entries) {
    const WindowEntry& oldest = entries.front();
    if (oldest.has_value()) accumulator_->remove(from_sort_key(oldest.key(), query.type), {oldest.time(), ++removed_});
  }

  Value answer(const WindowQuery& query, std::size_t /*values*/) { return accumulator(query).work_out(query.question); }

 private:
  Accumulator& accumulator(const WindowQuery& query) {
    if (!accumulator_) accumulator_ = make_accumulator(method_for(query.question.kind, true), query.type);
    return *accumulator_;
  }

  std::unique_ptr<Accumulator> accumulator_;
  std::uint64_t added_ = 0;  // These two number the values in place of their arrivals.
  std::uint64_t removed_ = 0;
};

template <typename Summary>
class SlidingWindow {
 public:
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] Time oldest_time() const { return entries_.front().time(); }
  [[nodiscard]] const WindowEntries& entries() const { return entries_; }

  /// The value may be missing.
  void add(const WindowQuery& query, Time time, Value value) {
    assert(!base::is_text(value));
    if (value.missing()) return entries_.push_back({time, false, 0});
    const std::int64_t key = sort_key(value);
    entries_.push_back({time, true, key});
    summary_.add(query, time, key);
    ++values_;
  }

  void remove_oldest(const WindowQuery& query) {
    summary_.remove_oldest(query, entries_);
    values_ -= entries_.front().has_value() ? 1 : 0;
    entries_.pop_front();
  }

  Value answer(const WindowQuery& query) { return summary_.answer(query, values_); }

 private:
  WindowEntries entries_;
  std::uint32_t values_ = 0;
  [[no_unique_address]] Summary summary_;
};

/// Calls `make` with an empty window of the kind that suits the aggregate. It will never have more than `most_entries`.
auto with_window_for(language::Aggregate kind, std::size_t most_entries, const auto& make) {
  using language::Aggregate;
  if (kind == Aggregate::count) return make(SlidingWindow<CountSummary>{});
  if (kind == Aggregate::min) return make(SlidingWindow<ExtremeSummary<false>>{});
  if (kind == Aggregate::max) return make(SlidingWindow<ExtremeSummary<true>>{});
  const bool is_quantile = kind == Aggregate::median || kind == Aggregate::quantile;
  if (is_quantile && most_entries <= 8) return make(SlidingWindow<FewSortedSummary<8>>{});
  if (is_quantile && most_entries <= 32) return make(SlidingWindow<FewSortedSummary<32>>{});
  return make(SlidingWindow<AccumulatedSummary>{});
}

}  // namespace infuse::aggregate
