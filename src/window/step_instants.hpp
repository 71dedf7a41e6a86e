#pragma once

#include <algorithm>
#include <cassert>
#include <ranges>
#include <span>

#include <infuse/value.hpp>

namespace infuse::window {

/// The clock's time at each of some steps. It is the merge of two sorted lists, which is worked out only for the steps
/// that are asked about.
class StepInstants {
 public:
  StepInstants() = default;

  /// Each of the `times` makes so many steps. Each of the `expiries` makes one, before any others at its time.
  explicit StepInstants(std::span<const Time> times, std::size_t steps_per_time = 1,
                        std::span<const Time> expiries = {})
      : times_(times), steps_per_time_(steps_per_time), expiries_(expiries) {}

  [[nodiscard]] std::size_t size() const { return times_.size() * steps_per_time_ + expiries_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] Time operator[](std::size_t step) const {
    assert(step < size());
    if (size() == times_.size()) return times_[step];
    const auto is_at_or_before_step = [this, step](std::size_t expiry) {
      const std::size_t place = (step - expiry) / steps_per_time_;
      return place >= times_.size() || expiries_[expiry] <= times_[place];
    };
    const auto candidates = std::views::iota(std::size_t{0}, std::min(expiries_.size(), step + 1));
    const auto passed =
        static_cast<std::size_t>(std::ranges::partition_point(candidates, is_at_or_before_step) - candidates.begin());
    return std::max(passed > 0 ? expiries_[passed - 1] : Time::min(),
                    passed <= step ? times_[(step - passed) / steps_per_time_] : Time::min());
  }

  /// It counts the steps at this instant and before it.
  [[nodiscard]] std::size_t count_until(Time instant) const {
    return count_until(times_, instant) * steps_per_time_ + count_until(expiries_, instant);
  }

  /// The first step of the time at this place.
  [[nodiscard]] std::size_t step_of_time(std::size_t place) const {
    return place * steps_per_time_ + count_until(expiries_, times_[place]);
  }

  [[nodiscard]] std::size_t step_of_expiry(Time instant) const {
    assert(std::ranges::binary_search(expiries_, instant));
    return count_until(instant - Duration{1});
  }

 private:
  static std::size_t count_until(std::span<const Time> times, Time instant) {
    return static_cast<std::size_t>(std::ranges::upper_bound(times, instant) - times.begin());
  }

  std::span<const Time> times_;
  std::size_t steps_per_time_ = 1;
  std::span<const Time> expiries_;
};

}  // namespace infuse::window
