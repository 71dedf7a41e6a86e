// How a timeline keeps the records whose times are in question. `JumpGuard` has the rules.
#include <cassert>

#include "timeline/timeline.hpp"

namespace infuse::timeline {

void Timeline::offer(base::Element* element, std::optional<std::size_t> index) {
  const Time time = own_time(*element);
  if (start_was_wrong_ || jump_guard_.is_far_behind(time, newest())) {
    far_behind_.push_back(element);
    start_was_wrong_ = start_was_wrong_ || jump_guard_.start_was_wrong(far_behind_.size(), time, false);
    return;
  }
  let_in_far_behind();
  constexpr std::string_view evidence = "the records after it go on from an earlier time";
  if (time <= jump_guard_.horizon(newest())) {
    believe_suspects_until(time);
    refuse_suspects_after(time, evidence);
    believe(element, index);
    return;
  }
  refuse_suspects_after(jump_guard_.horizon(time), evidence);
  latest_suspect_ = suspects_.empty() ? time : std::max(latest_suspect_, time);
  suspects_.push_back(element);
  judge_suspects(false);
}

void Timeline::believe(base::Element* element, std::optional<std::size_t> index) {
  const Time time = own_time(*element);
  jump_guard_.note_believed(time, newest());
  heard_ = std::max(heard_, time);
  push_or_hold_back(element, layout_of(*element), index);
}

/// The clock is about to reach these by itself.
void Timeline::believe_suspects_until(Time time) {
  std::erase_if(suspects_, [&](base::Element* suspect) {
    const bool is_reached = own_time(*suspect) <= time;
    if (is_reached) believe(suspect, std::nullopt);
    return is_reached;
  });
}

void Timeline::refuse_suspects_after(Time time, std::string_view evidence) {
  if (suspects_.empty() || latest_suspect_ <= time) return;
  latest_suspect_ = time;
  std::erase_if(suspects_, [&](base::Element* suspect) {
    const Time own = own_time(*suspect);
    if (own > time)
      refuse_as_ahead(suspect, fmt::format("{}, and {}", jump_guard_.limit_passed_by(own, newest()), evidence),
                      std::nullopt);
    return own > time;
  });
}

void Timeline::judge_suspects(bool input_has_ended) {
  bool has_believed_one = false;
  while (!suspects_.empty()) {
    base::Element* const first = suspects_.front();
    const Time time = own_time(*first);
    window::JumpGuard::Verdict verdict =
        jump_guard_.judge(time, own_time(*suspects_.back()), suspects_.size(), newest(), input_has_ended);
    if (has_believed_one && time <= jump_guard_.horizon(newest())) verdict = window::JumpGuard::Verdict::believe;
    if (verdict == window::JumpGuard::Verdict::wait) return;
    suspects_.pop_front();
    if (verdict == window::JumpGuard::Verdict::believe) {
      believe(first, std::nullopt);
      has_believed_one = true;
    } else {
      refuse_as_ahead(first, jump_guard_.limit_passed_by(time, newest()) + ", and no record after it confirms that",
                      std::nullopt);
    }
  }
}

void Timeline::judge_suspects_before_pause(Time system, Time newest_at_start) {
  // A gap in data of the past cannot end far in the future.
  if (newest() <= system) refuse_suspects_after(system + default_max_jump, "that is far in the future");

  // In a live run, the system's time speaks against suspects that are too few to be a whole feed.
  if (jump_guard_.live_times().system && suspects_.size() < window::records_that_agree &&
      newest() <= system + window::tolerated_lead)
    refuse_suspects_after(system + window::tolerated_lead, "no record after it confirms that");

  // Time has passed between two runs, and all the records of this one agree on how much.
  const auto is_past = [&](const base::Element* suspect) { return own_time(*suspect) <= system; };
  if (newest() == newest_at_start && suspects_.size() > 1 && std::ranges::all_of(suspects_, is_past) &&
      own_time(*suspects_.front()) - newest() <= default_max_jump)
    judge_suspects(true);
}

/// They were too few to show the first record wrong, so they are late records like any others.
void Timeline::let_in_far_behind() {
  assert(!start_was_wrong_);
  for (; !far_behind_.empty(); far_behind_.pop_front())
    push_or_hold_back(far_behind_.front(), layout_of(*far_behind_.front()), std::nullopt);
}

void Timeline::judge_far_behind_at_end() {
  if (far_behind_.empty()) return;
  start_was_wrong_ = jump_guard_.start_was_wrong(far_behind_.size(), own_time(*far_behind_.back()), true);
}

std::optional<Time> Timeline::wanted_rewind() const {
  return start_was_wrong_ ? std::optional{own_time(*far_behind_.front())} : std::nullopt;
}

void Timeline::offer_again(base::Element* element) { offer(element, std::nullopt); }

}  // namespace infuse::timeline
