#include "job/live_clock.hpp"

#include "plan/silence.hpp"
#include "plan/time_uses.hpp"
#include "runtime/core.hpp"

namespace infuse::job {
namespace {

using namespace std::chrono_literals;
using detail::Access;

/// The running clock stays this far behind a feed, so that its jitter costs no record its neighbours.
constexpr Duration jitter = 100ms;

/// The windows of the alarms that say that something is silent.
std::vector<Duration> silence_windows(const Checker& checker) {
  const Rules rules = checker.rules();
  const language::Program& program = Access::program(rules);
  std::vector<Duration> windows;
  for (const language::Alarm& alarm : program.alarms) {
    if (const auto silence = plan::silence_of(program.constraints[alarm.constraint], program))
      windows.push_back(silence->window);
  }
  return windows;
}

Duration elapsed(std::chrono::steady_clock::time_point since, const Moment& now) {
  return std::chrono::floor<Duration>(now.steady - since);
}

Time newest_time(const Checker& checker) {
  return runtime::Call { Access::core(checker) } -> timeline().newest();
}

/// A feed in local time is ahead of the system by some quarters of an hour.
Duration offset_of_feed(Time saved, Time system) {
  using Quarters = std::chrono::duration<std::int64_t, std::ratio<900>>;
  return std::chrono::ceil<Quarters>(std::max<Duration>(saved - system - window::tolerated_lead, 0s));
}

}  // namespace

Restart::Restart(Checker& checker, Time saved, const Moment& now)
    : checker_(checker),
      started_(now),
      restart_(now.system + offset_of_feed(saved, now.system)),
      reached_(saved),
      last_backlog_(now.steady) {
  const std::vector<Duration> windows = silence_windows(checker);
  if (!windows.empty()) silence_window_ = std::ranges::min(windows);

  // No silence is reported within its window anyway, so waiting that long for a backlog delays no such alarm.
  const Rules rules = checker.rules();
  backlog_patience_ =
      std::clamp<Duration>(silence_window_.value_or(plan::longest_window(Access::program(rules))), 1s, 30s);
}

void Restart::excuse(Time to) {
  runtime::Call { Access::core(checker_) } -> delivery().alarms().excuse({reached_, to});
}

void Restart::note_times(std::span<const Time> times, const Moment& now) {
  const Duration since_start = elapsed(started_.steady, now);
  for (const Time time : times) {
    const bool is_suspect = time > restart_ + since_start + window::tolerated_lead;
    if (time <= reached_ || is_suspect || is_over_) continue;
    if (!has_heard_) last_backlog_ = now.steady;
    has_heard_ = true;
    const Duration step = time - reached_;
    if (time >= restart_) {
      excuse(std::max(restart_, time - since_start));
      is_over_ = true;
    } else if (step > restart_ - time || step >= silence_window_.value_or(Duration::max())) {
      excuse(time);
    }
    reached_ = time;
  }
}

bool Restart::awaits_backlog(const Moment& now, bool follows_system) {
  if (is_over_) return false;
  const bool has_waited = elapsed(last_backlog_, now) >= backlog_patience_;
  if (!has_waited) return !has_stopped_waiting_;
  if (!has_stopped_waiting_) excuse(follows_system ? std::max(restart_, reached_) : reached_);
  has_stopped_waiting_ = true;

  // The records' clock crosses the time that the job was down only with the first record, however late that comes.
  is_over_ = follows_system || has_heard_;
  return false;
}

LiveClock::LiveClock(Checker& checker, bool follows_system, const Moment& now, Take take)
    : checker_(checker),
      follows_system_(follows_system),
      take_(std::move(take)),
      started_(now),
      heard_(window::unless_unset(newest_time(checker))),
      heard_at_(now.steady) {
  if (heard_) restart_.emplace(checker, *heard_, now);
}

std::optional<Time> LiveClock::time_at(const Moment& now) const {
  if (follows_system_) return now.system;
  if (!heard_) return std::nullopt;
  return *heard_ + elapsed(heard_at_, now) - jitter;
}

/// Under an application's clock that the input moves, only its advances count. Otherwise the records' own times do.
void LiveClock::read_times(const Batch& batch) {
  const bool only_advances = !follows_system_ && runtime::Call {
    Access::core(checker_)
  } -> options().application_clock;
  const store::Chunk& chunk = *Access::chunk(batch);
  times_.clear();
  for (const store::Input& input : chunk.inputs()) {
    const Time time = chunk.time_of(input);
    if (time != window::no_time && (!only_advances || input.kind == store::Input::Kind::advance))
      times_.push_back(time);
  }
}

void LiveClock::end_backlog_when_quiet() {
  if (restart_) restart_->stop_awaiting_backlog();
}

void LiveClock::before(const Batch& batch, std::optional<Time> backlog_until, const Moment& now) {
  if (follows_system_ || restart_) read_times(batch);
  is_in_backlog_ = follows_system_ && backlog_until;
  if (is_in_backlog_) std::erase_if(times_, [&](Time time) { return time >= backlog_until; });
  if (restart_) restart_->note_times(times_, now);
  if (restart_ && restart_->is_over()) restart_.reset();
  if (follows_system_ && quiet_at_) take_(checker_.advance(*quiet_at_));
  quiet_at_.reset();

  // Neither the time that passed while the input was quiet, nor the time that the job was down, is a jump.
  Time running = time_at(now).value_or(window::no_time);
  if (heard_ && !has_heard_) running = std::max(running, std::min(now.system, started_.system));
  const runtime::Call call{Access::core(checker_)};
  if (follows_system_ || !call->options().application_clock)
    call->timeline().jump_guard().set_live_times({running, now.system});
  call->timeline().take_heard();
}

void LiveClock::after(const Moment& now) {
  if (!follows_system_) {
    const Time heard = runtime::Call { Access::core(checker_) } -> timeline().take_heard();
    const bool was_set_back = heard_ && newest_time(checker_) < *heard_;
    if (heard == window::no_time || (has_heard_ && heard <= heard_ && !was_set_back)) return;
    heard_ = heard;
    has_heard_ = true;
    heard_at_ = now.steady;
    lag_ = std::max(checker_.clock().value_or(heard) - heard, Duration::zero());
    return;
  }
  if (times_.empty()) {
    if (!restart_ && !is_in_backlog_) take_(checker_.advance(now.system));
    return;
  }

  // More of a backlog may follow. A device that is fast or slow does not move the middle of the batch.
  const auto middle = times_.begin() + (std::ssize(times_) - 1) / 2;
  std::ranges::nth_element(times_, middle);
  for (const Time time : times_) {
    if (time <= now.system) newest_record_ = std::max(newest_record_, time);
  }
  take_(checker_.advance(std::min(*middle, now.system)));
}

void LiveClock::reach_newest_record(const Moment& now) {
  if (!follows_system_ || newest_record_ <= newest_time(checker_)) return;
  take_(checker_.advance(std::min(newest_record_, now.system)));
}

/// Only a record can set the records' clock. If none comes for a whole window, the listed devices are silent all the
/// same.
void LiveClock::stop_waiting_for_first_record(const Moment& now) {
  if (!awaits_first_record_) return;
  const std::vector<Duration> windows = silence_windows(checker_);
  if (!windows.empty() && elapsed(started_.steady, now) < std::ranges::max(windows)) return;
  awaits_first_record_ = false;
  Outcome outcome;
  {
    const runtime::Call call{Access::core(checker_)};
    call->delivery().alarms().await_first_clock(false);
    outcome = call.core().apply(store::Chunk{});
  }
  take_(std::move(outcome));
}

std::optional<Duration> LiveClock::let_time_pass(const Moment& now) {
  if (restart_ && restart_->awaits_backlog(now, follows_system_)) {
    reach_newest_record(now);
    return std::nullopt;
  }
  if (restart_ && restart_->is_over()) restart_.reset();
  const std::optional<Time> time = time_at(now);
  if (!time) {
    stop_waiting_for_first_record(now);
    return std::nullopt;
  }
  quiet_at_ = time;
  if (!checker_.clock()) take_(checker_.advance(*time));
  reach_newest_record(now);

  // The clock goes no further than the last thing that is due, so that as few records as possible are late.
  std::optional<Time> due = checker_.next_due();
  for (; due && due <= time; due = checker_.next_due()) take_(checker_.advance(*due));
  if (!due) return std::nullopt;
  return *due - *time;
}

}  // namespace infuse::job
