// The commonest aggregates of all: the extremes and the quantiles of the last so many reals. A `SlidingWindow` could do
// these too, but a window that is always as long needs no times and no queue, and takes a quarter of the work.
//
// As in a column, a missing real is NaN. It takes up a place, and counts for nothing. Each kind has the same functions,
// and is always given the same `length`.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "aggregate/accumulator.hpp"
#include "aggregate/ordering.hpp"
#include "base/column.hpp"

namespace infuse::aggregate {

constexpr double endless_real = std::numeric_limits<double>::infinity();

/// The values go round an array in laps. When a lap is complete, each slot is given the best of itself and those after
/// it. So the answer is the better of the new lap's best and the next slot.
template <bool IsMax>
class ExtremeOfLast {
 public:
  void push(std::size_t length, double real) {
    if (place_ == slots_.size() - 1) [[unlikely]]
      make_room(length);
    const double own = better(worst, real);
    slots_[place_++] = own;
    best_of_lap_ = better(best_of_lap_, own);
  }

  [[nodiscard]] double answer(const Question& /*question*/) const {
    const double best = better(best_of_lap_, slots_[place_]);
    return best == worst ? base::missing_real : best + 0.0;
  }

  [[nodiscard]] bool is_full(std::size_t length) const { return has_lapped_ || place_ == length; }

  /// Pushing these gives a window with the same answers from now on.
  [[nodiscard]] std::vector<double> contents(std::size_t /*length*/) const {
    const auto place = slots_.begin() + static_cast<std::ptrdiff_t>(place_);
    std::vector<double> reals{place, has_lapped_ ? slots_.end() - 1 : place};
    reals.insert(reals.end(), slots_.begin(), place);
    spread_best(reals);
    return reals;
  }

 private:
  static constexpr double worst = IsMax ? -endless_real : endless_real;

  /// It is the first if the second is NaN.
  static double better(double a, double b) { return IsMax ? std::max(a, b) : std::min(a, b); }

  static void spread_best(std::vector<double>& reals) {
    double best = worst;
    for (std::size_t place = reals.size(); place-- > 0;) reals[place] = best = better(best, reals[place]);
  }

  [[gnu::noinline]] void make_room(std::size_t length) {
    if (place_ < length) return slots_.resize(std::min(2 * place_ + 1, length) + 1, worst);
    spread_best(slots_);
    place_ = 0;
    best_of_lap_ = worst;
    has_lapped_ = true;
  }

  std::vector<double> slots_{worst};  // The last one always stays so.
  std::size_t place_ = 0;
  double best_of_lap_ = worst;
  bool has_lapped_ = false;
};

/// It keeps the values both as they came and sorted. A place with no value has infinity, which sorts last.
template <std::size_t MostValues>
class QuantileOfLast {
 public:
  QuantileOfLast() {
    arrived_.fill(endless_real);
    sorted_.fill(endless_real);
    sorted_.front() = -endless_real;
  }

  void push(std::size_t length, double real) {
    const double newest = std::min(endless_real, real + 0.0);
    const double oldest = std::exchange(arrived_[place_], newest);
    place_ = place_ + 1 == length ? 0 : place_ + 1;
    has_lapped_ |= place_ == 0;
    values_ += static_cast<std::uint32_t>(newest < endless_real) - static_cast<std::uint32_t>(oldest < endless_real);

    // Each place is worked out from its old neighbours alone, so vector instructions can do them all at once.
    std::array<double, MostValues> sorted;  // NOLINT(cppcoreguidelines-pro-type-member-init)
#pragma GCC unroll 1
    for (std::size_t place = 0; place < MostValues; ++place) {
      const double below = sorted_[place];
      const double own = sorted_[place + 1];
      const double above = sorted_[place + 2];
      const double below_without_oldest = below < oldest ? below : own;
      const double own_without_oldest = own < oldest ? own : above;
      const double at_least = below_without_oldest < newest ? newest : below_without_oldest;
      sorted[place] = at_least < own_without_oldest ? at_least : own_without_oldest;
    }
    std::ranges::copy(sorted, sorted_.begin() + 1);
  }

  [[nodiscard]] double answer(const Question& question) const {
    if (values_ == 0) return base::missing_real;
    return base::as_column_real(
        quantile_of(values_, question.share, [this](std::size_t place) { return Value{sorted_[place + 1]}; }));
  }

  [[nodiscard]] bool is_full(std::size_t /*length*/) const { return has_lapped_; }

  [[nodiscard]] std::vector<double> contents(std::size_t length) const {
    std::vector<double> reals{arrived_.begin() + place_, arrived_.begin() + (has_lapped_ ? length : place_)};
    reals.insert(reals.end(), arrived_.begin(), arrived_.begin() + place_);
    return reals;
  }

 private:
  std::array<double, MostValues + 2> sorted_{};  // The two ends stay infinite.
  std::array<double, MostValues> arrived_{};
  std::uint32_t place_ = 0;
  std::uint32_t values_ = 0;
  bool has_lapped_ = false;
};

/// Calls `make` with an empty window of the kind that suits the aggregate. If there is none, the result is null.
auto with_last_reals_for(language::Aggregate kind, std::size_t length, const auto& make)
    -> decltype(make(ExtremeOfLast<false>{})) {
  using language::Aggregate;
  if (length == 0) return nullptr;
  if (kind == Aggregate::min) return make(ExtremeOfLast<false>{});
  if (kind == Aggregate::max) return make(ExtremeOfLast<true>{});
  const bool is_quantile = kind == Aggregate::median || kind == Aggregate::quantile;
  if (is_quantile && length <= 8) return make(QuantileOfLast<8>{});
  if (is_quantile && length <= 32) return make(QuantileOfLast<32>{});
  return nullptr;
}

}  // namespace infuse::aggregate
