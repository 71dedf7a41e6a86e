#include "window/jump_guard.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "window/delta_log.hpp"

namespace infuse::window {
namespace {

/// A device that is unheard for longer than every window looks silent anyway, so waiting longer would protect nobody.
/// This bounds the wait, and with it the delay of a whole feed whose clock was put forward.
constexpr Duration longest_patience = std::chrono::minutes{15};

}  // namespace

JumpGuard::JumpGuard(std::optional<Duration> max_jump, Duration longest_window)
    : max_jump_(max_jump), patience_(std::min(longest_window, longest_patience)) {}

Time JumpGuard::jump_horizon(Time newest) const { return std::max(newest, live_.running) + *max_jump_; }

bool JumpGuard::is_ahead_of_system(Time time) const { return live_.system && time > *live_.system + tolerated_lead; }

Time JumpGuard::horizon(Time newest) const {
  if (!max_jump_ || newest == no_time) return Time::max();
  if (!live_.system) return jump_horizon(newest);
  return std::min(jump_horizon(newest), std::max({newest, live_.running, *live_.system}) + tolerated_lead);
}

bool JumpGuard::is_starting(Time newest) const {
  if (!max_jump_) return false;
  return history_.early_records < records_that_agree ||
         (is_ahead_of_system(history_.first) && newest - history_.first < patience_);
}

bool JumpGuard::is_stray_start(Time time, std::span<const Time> following) const {
  if (!max_jump_) return false;
  const auto far_behind = std::ranges::count_if(following, [&](Time later) { return time - later > *max_jump_; });
  return std::cmp_greater_equal(far_behind, records_that_agree);
}

bool JumpGuard::is_far_behind(Time time, Time newest) const {
  if (newest == no_time || history_.first == no_time || !is_starting(newest)) return false;
  const Duration behind = history_.first - time;
  return behind > *max_jump_ ||
         (is_ahead_of_system(history_.first) && !is_ahead_of_system(time) && behind > tolerated_lead);
}

bool JumpGuard::start_was_wrong(std::size_t far_behind, Time last, bool input_has_ended) const {
  const bool system_agrees =
      is_ahead_of_system(history_.first) && std::chrono::abs(last - *live_.system) <= tolerated_lead;
  return system_agrees || far_behind >= records_that_agree || (input_has_ended && far_behind > history_.early_records);
}

JumpGuard::Verdict JumpGuard::judge(Time first, Time last, std::size_t suspects, Time newest,
                                    bool input_has_ended) const {
  if (first <= horizon(newest) && input_has_ended) return Verdict::believe;

  // One fast device can send many records between two of the others', so their number alone proves nothing.
  const bool may_be_one_fast_device = is_ahead_of_system(first) && last - first < patience_;
  if (suspects >= records_that_agree && !may_be_one_fast_device) return Verdict::believe;
  if (!input_has_ended) return Verdict::wait;

  if (is_ahead_of_system(first) && !is_ahead_of_system(newest)) return Verdict::refuse;
  const bool is_usual_step = newest == history_.gap_end && first - newest <= 2 * history_.gap;
  return suspects > 1 || is_usual_step ? Verdict::believe : Verdict::refuse;
}

void JumpGuard::note_believed(Time time, Time newest) {
  if (!max_jump_) return;
  if (newest == no_time) {
    // Nothing is known of the data's pace yet, so a step of about `max_jump` is usual.
    history_ = {.first = time, .early_records = 1, .gap_end = time, .gap = *max_jump_};
  } else if (time > horizon(newest)) {
    history_ = {.early_records = records_that_agree, .gap_end = time, .gap = time - newest};
  } else if (history_.early_records < records_that_agree) {
    ++history_.early_records;
  }
}

std::string JumpGuard::limit_passed_by(Time time, Time newest) const {
  if (max_jump_ && time > jump_horizon(newest))
    return fmt::format("{} after the newest so far, {}", to_string(*max_jump_), to_string(newest));
  return fmt::format("{} after both the system's time and the newest so far, {}", to_string(tolerated_lead),
                     to_string(newest));
}

}  // namespace infuse::window
