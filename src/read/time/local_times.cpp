#include "read/time/local_times.hpp"

#include <algorithm>
#include <utility>

#include "read/error.hpp"

#include "base/time_format.hpp"

#include "base/zones.hpp"

namespace infuse::io {
namespace {

/// Rows may be out of order by this much, and still count as being in order.
constexpr std::chrono::minutes jitter{2};

Time time_of(absl::Time instant) { return Time{Duration{absl::ToUnixMicros(instant)}}; }

}  // namespace

LocalTimes::LocalTimes(std::string zone) : name_(std::move(zone)) {
  if (base::is_time_zone(name_) && absl::LoadTimeZone(name_, &zone_)) return;
  const std::optional<Duration> offset = base::parse_offset(name_);
  if (!offset) {
    throw UsageError(syntax::printable(
        fmt::format("--timezone: unknown zone {}; give one like Europe/Berlin or +01:00", excerpt(name_))));
  }
  zone_ = absl::FixedTimeZone(static_cast<int>(*offset / std::chrono::seconds{1}));
}

Time LocalTimes::instant_of(Time local, std::optional<Time> near) {
  using Lookup = absl::TimeZone::TimeInfo;
  const auto whole = std::chrono::floor<std::chrono::seconds>(local);
  const absl::CivilSecond civil = absl::CivilSecond{} + whole.time_since_epoch().count();
  const Lookup found = zone_.At(civil);
  if (found.kind == Lookup::SKIPPED) {
    throw BadRecord(
        fmt::format("the clocks of {} skipped {}; a logger that ignores summer time needs an offset "
                    "such as --timezone +01:00",
                    name_, absl::FormatCivilTime(civil)));
  }
  is_unique_ = found.kind == Lookup::UNIQUE;
  if (!is_unique_ && !has_order_) {
    throw BadRecord(fmt::format("the clocks of {} showed {} twice, and the rows have no order that could tell which",
                                name_, absl::FormatCivilTime(civil)));
  }
  const Time first = time_of(found.pre) + (local - whole);
  const Time second = time_of(found.post) + (local - whole);
  Time instant = first;
  if (!is_unique_ && near && *near > first - (second - first) && *near < second + (second - first)) {
    instant = *near - first <= second - *near ? first : second;
  } else if (!is_unique_) {
    instant = settle(first, second);
  }
  note(instant);
  return instant;
}

/// The earlier of the two, in the rows' direction, unless the rows have gone past it.
Time LocalTimes::settle(Time first, Time second) const {
  if (!previous_) return first;
  const Duration shift = second - first;
  if (trend_ < 0) std::swap(first, second);

  // One logger's rows never go back, so any step back starts the second pass. Where several devices' clocks differ, the
  // nearer pass is right.
  constexpr std::uint64_t enough_steps = 20;
  const bool is_one_logger = steps_in_order_ >= enough_steps || (steps_in_order_ > 0 && last_step_ >= shift / 4);
  const Duration tolerance = is_one_logger ? Duration{jitter} : shift / 2 - Duration{1};
  const auto is_past = [&](Time time) { return (*previous_ - time) * (trend_ < 0 ? -1 : 1) > tolerance; };

  // Hourly rows never go back: the same time just comes more often.
  const bool comes_again = first == *previous_ && last_step_ >= shift && run_ >= run_before_;
  return comes_again || (is_past(first) && !is_past(second)) ? second : first;
}

void LocalTimes::note(Time instant) {
  if (previous_ && instant != *previous_) {
    const int direction = instant > *previous_ ? 1 : -1;
    last_step_ = std::chrono::abs(instant - *previous_);
    const bool goes_back = direction * trend_ < 0 && last_step_ > jitter;
    steps_in_order_ = goes_back && last_step_ < std::chrono::hours{1} ? 0 : steps_in_order_ + 1;
    trend_ = std::clamp(trend_ + direction, -2, 2);
    run_before_ = std::exchange(run_, 0);
  }
  ++run_;
  previous_ = instant;
}

}  // namespace infuse::io
