#include <infuse/detail/pace.hpp>

#include "runtime/core.hpp"

namespace infuse::detail {
namespace {

/// It lasts until a reload.
store::Timeline& timeline_of(const Checker& checker) {
  const runtime::Call call{Access::core(checker)};
  return call->timeline();
}

}  // namespace

Pace::Pace(Checker& checker, bool follows_system)
    : checker_(checker), follows_system_(follows_system), heard_(checker.clock()) {
  if (heard_) *heard_ += timeline_of(checker).reorder();
}

std::optional<Time> Pace::now() const {
  if (follows_system_) return system_time();
  constexpr std::chrono::milliseconds jitter{100};  // of a feed, which should cost no record its neighbours
  return heard_ ? std::optional{*heard_ + std::chrono::floor<Duration>(Wall::now() - heard_at_) - jitter}
                : std::nullopt;
}

Outcome Pace::apply(const Batch& batch) {
  if (follows_system_) return checker_.apply(batch);
  const Time quiet_until = now().value_or(store::no_time);
  store::Timeline& timeline = timeline_of(checker_);
  timeline.listen(heard_ && !has_heard_ ? std::max(quiet_until, system_time()) : quiet_until);
  Outcome outcome = checker_.apply(batch);
  const std::optional<Time> heard = timeline.heard();
  if (heard && (!has_heard_ || heard > heard_)) {
    std::tie(heard_, has_heard_, heard_at_) = std::tuple{heard, true, Wall::now()};
    lag_ = std::max(checker_.clock().value_or(*heard) - *heard, Duration::zero());
  }
  return outcome;
}

std::optional<Duration> Pace::let_time_pass(const std::function<void(const Outcome&)>& take) {
  const std::optional<Time> time = now();
  if (!time) return std::nullopt;
  if (!checker_.clock()) take(checker_.advance(*time));
  std::optional<Time> due;
  while ((due = checker_.next_due()) && due <= time) take(checker_.advance(*due));
  return due ? std::optional{*due - *time} : std::nullopt;
}

}  // namespace infuse::detail
