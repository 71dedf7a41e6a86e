#include "io/local_times.hpp"

#include <algorithm>
#include <utility>

#include <infuse/detail/zones.hpp>

#include "io/error.hpp"

namespace infuse::io {

LocalTimes::LocalTimes(std::string zone) : name_(std::move(zone)) {
  if (detail::is_time_zone(name_) && cctz::load_time_zone(name_, &zone_)) return;
  cctz::time_point<cctz::seconds> local_epoch;
  if (!cctz::parse("%Ez", name_, cctz::utc_time_zone(), &local_epoch)) {
    throw UsageError(detail::printable(
        fmt::format("--timezone: unknown zone {}; give one like Europe/Berlin or +01:00", excerpt(name_))));
  }
  zone_ = cctz::fixed_time_zone(-local_epoch.time_since_epoch());
}

Time LocalTimes::instant_of(Time local) {
  using Lookup = cctz::time_zone::civil_lookup;
  const auto whole = std::chrono::floor<std::chrono::seconds>(local);
  const cctz::civil_second civil = cctz::civil_second{} + whole.time_since_epoch().count();
  const Lookup found = zone_.lookup(civil);
  if (found.kind == Lookup::SKIPPED) {
    throw BadRecord("", fmt::format("the clocks of {} skipped {}; a logger that ignores summer time needs an offset "
                                    "such as --timezone +01:00",
                                    name_, cctz::format("%F %T", whole, cctz::utc_time_zone())));
  }
  const Duration fraction = local - whole;
  is_unique_ = found.kind == Lookup::UNIQUE;
  const Time instant = is_unique_ ? found.pre + fraction : settle(found.pre + fraction, found.post + fraction);
  note(instant);
  return instant;
}

/// The earlier of the two, in the rows' direction, unless the rows have gone past it.
Time LocalTimes::settle(Time first, Time second) const {
  constexpr std::chrono::minutes jitter{2};
  if (!previous_) return first;
  const Duration shift = second - first;
  if (trend_ < 0) std::swap(first, second);
  const auto is_past = [this, jitter](Time time) { return (*previous_ - time) * (trend_ < 0 ? -1 : 1) > jitter; };
  // Hourly rows never go back: the same time just comes more often.
  const bool comes_again = first == *previous_ && last_step_ >= shift && run_ >= run_before_;
  return comes_again || (is_past(first) && !is_past(second)) ? second : first;
}

void LocalTimes::note(Time instant) {
  if (previous_ && instant != *previous_) {
    trend_ = std::clamp(trend_ + (instant > *previous_ ? 1 : -1), -2, 2);
    last_step_ = std::chrono::abs(instant - *previous_);
    run_before_ = std::exchange(run_, 0);
  }
  ++run_;
  previous_ = instant;
}

}  // namespace infuse::io
