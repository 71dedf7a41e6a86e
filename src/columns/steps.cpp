#include "columns/steps.hpp"

#include <algorithm>
#include <cassert>

#include "base/vector_targets.hpp"

namespace infuse::columns {

StepNumbering::StepNumbering(const language::Program& program, const plan::Plan& plan, Rows& rows) : rows_(rows) {
  for (const auto& contexts : plan.context_sets) context_sets_.push_back(window_set_of(contexts));
  for (const plan::WindowGroup& group : plan.layouts.window_groups) {
    const WindowSet windows = window_set_of(group.contexts);
    const language::Window& window = program.contexts[group.contexts.front()].window;
    (window.momentary ? momentary_ : contexts_) |= windows;
    if (!window.keep) continue;

    lanes_.push_back({window.keep->count(), windows});
    if (!window.last) continue;
    lanes_.back().key = &rows.key(window.per);
    lanes_.back().most_members = *window.last;
  }
}

void StepNumbering::add_batch() {
  for (Lane& lane : lanes_) {
    if (lane.first > lane.end / 2) {
      std::copy_n(lane.queue.data() + lane.first, lane.end - lane.first, lane.queue.data());
      lane.end -= lane.first;
      lane.erased += std::exchange(lane.first, 0);
    }
    if (lane.queue.size() < lane.end + rows_.batch_size()) lane.queue.resize(lane.end + rows_.batch_size());
    if (lane.key == nullptr) {
      add_batch(lane);
    } else {
      add_batch_among_newest(lane);
    }
  }
}

void StepNumbering::add_batch(Lane& lane) {
  const std::size_t rows = rows_.batch_size();
  const std::int64_t* const times = rows_.times() + rows_.batch_start();
  const WindowSet* const windows = rows_.windows() + rows_.batch_start();
  const std::int64_t keep = lane.keep;
  const WindowSet own = lane.windows;

  Due* next = lane.queue.data() + lane.end;
  for (std::size_t row = 0; row < rows; ++row) {
    *next = {times[row] + keep, windows[row] & own};
    next += (windows[row] & own) != 0 ? 1 : 0;
  }
  lane.end = static_cast<std::size_t>(next - lane.queue.data());
}

void StepNumbering::add_batch_among_newest(Lane& lane) {
  lane.members.resize(lane.key->ids.size());
  for (RowNumber row = rows_.batch_start(); row < rows_.batch_start() + rows_.batch_size(); ++row) {
    if ((rows_.windows()[row] & lane.windows) == 0) continue;
    const std::int64_t time = rows_.times()[row];
    base::Queue<std::uint64_t>& members = lane.members[lane.key->of_row[row]];
    if (members.size() == lane.most_members) {
      Due* const oldest = members.front() >= lane.erased ? &lane.queue[members.front() - lane.erased] : nullptr;
      if (oldest != nullptr && oldest->instant > time) oldest->windows = 0;
      members.pop_front();
    }
    members.push_back(lane.erased + lane.end);
    lane.queue[lane.end++] = {time + lane.keep, lane.windows};
  }
}

/// The result lasts until the second call after this one.
std::span<const StepNumbering::Due> StepNumbering::merged(std::span<const Due> a, std::span<const Due> b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  merged_.swap(merged_before_);
  if (merged_.size() < a.size() + b.size()) merged_.resize(a.size() + b.size());

  // Which list is next cannot be predicted, so this takes no branch. Each choice then waits for the one before it, and
  // working from both ends at once halves that wait.
  const Due* a_front = a.data();
  const Due* b_front = b.data();
  const Due* a_end = a.data() + a.size();
  const Due* b_end = b.data() + b.size();
  Due* front = merged_.data();
  Due* end = front + a.size() + b.size();
  while (a_front < a_end && b_front < b_end) {
    for (auto left = std::min(a_end - a_front, b_end - b_front); left > 0; --left) {
      const std::ptrdiff_t front_is_b = b_front->instant < a_front->instant ? 1 : 0;
      *front++ = *std::array{a_front, b_front}[static_cast<std::size_t>(front_is_b)];
      a_front += 1 - front_is_b;
      b_front += front_is_b;

      const std::ptrdiff_t last_is_a = b_end[-1].instant < a_end[-1].instant ? 1 : 0;
      *--end = std::array{b_end, a_end}[static_cast<std::size_t>(last_is_a)][-1];
      a_end -= last_is_a;
      b_end -= 1 - last_is_a;
    }
  }
  std::copy(b_front, b_end, std::copy(a_front, a_end, front));
  return {merged_.data(), a.size() + b.size()};
}

std::span<const StepNumbering::Due> StepNumbering::take_due(std::int64_t clock) {
  std::ranges::sort(ticks_, {}, &Due::instant);
  std::span<const Due> all = ticks_;
  for (Lane& lane : lanes_) {
    const std::span<const Due> waiting{lane.queue.data() + lane.first, lane.end - lane.first};
    if (waiting.empty() || waiting.front().instant > clock) continue;
    const std::span<const Due> due{waiting.begin(), std::ranges::upper_bound(waiting, clock, {}, &Due::instant)};
    all = merged(all, due);
    lane.first += due.size();
  }
  return all;
}

/// It returns how many instants there are.
std::size_t StepNumbering::list_expiries(std::span<const Due> due) {
  if (expiries_.size() <= due.size()) {
    expiries_.resize(due.size() + 1);
    expired_windows_.resize(due.size() + 1);
  }
  Time* const expiries = expiries_.data();
  WindowSet* const expired_windows = expired_windows_.data();

  // Each round writes its instant as if that were complete, and the next round moves on if it was.
  std::size_t count = 0;
  std::int64_t instant = long_ago;
  WindowSet windows = 0;
  for (const Due& own : due) {
    const WindowSet goes_on = own.instant == instant ? ~WindowSet{0} : 0;
    count += (windows & ~goes_on) != 0 ? 1 : 0;
    windows = (windows & goes_on) | own.windows;
    instant = own.instant;
    expiries[count] = as_time(instant);
    expired_windows[count] = windows;
  }
  return count + (windows != 0 ? 1 : 0);
}

void StepNumbering::number(std::size_t rows, std::int64_t clock) {
  expiry_count_ = list_expiries(take_due(clock));
  ticks_.clear();
  row_times_.resize(rows);
  std::transform(rows_.times() + rows_.batch_start(), rows_.times() + rows_.batch_start() + rows, row_times_.begin(),
                 as_time);
  instants_ = window::StepInstants{row_times_, momentary_ != 0 ? 2U : 1U, {expiries_.data(), expiry_count_}};
}

std::uint32_t StepNumbering::step_of(Moment moment) const {
  if (moment.kind == Moment::Kind::instant)
    return static_cast<std::uint32_t>(instants_.step_of_expiry(as_time(moment.value)));
  const std::size_t step = instants_.step_of_time(static_cast<std::size_t>(moment.value));
  return static_cast<std::uint32_t>(step) + (moment.kind == Moment::Kind::after_row ? 1 : 0);
}

void StepNumbering::count(std::span<std::uint64_t> counts) const {
  const std::span<const WindowSet> entered{rows_.windows() + rows_.batch_start(), row_times_.size()};
  const std::span<const WindowSet> expired{expired_windows_.data(), expiry_count_};
  const auto count_changes = [](std::span<const WindowSet> changes, WindowSet windows) {
    std::uint32_t steps = 0;
    for (const WindowSet changed : changes) steps += (changed & windows) != 0 ? 1 : 0;
    return steps;
  };

  base::run_vectorized([&] {
    for (std::size_t set = 0; set < counts.size(); ++set) {
      const WindowSet windows = context_sets_[set];
      counts[set] += count_changes(entered, windows & (contexts_ | momentary_)) + count_changes(expired, windows);
      if ((windows & momentary_) != 0) counts[set] += entered.size();
    }
  });
}

std::optional<Time> StepNumbering::next_due() {
  std::optional<Time> first;
  for (Lane& lane : lanes_) {
    while (lane.first < lane.end && lane.queue[lane.first].windows == 0) ++lane.first;
    if (lane.first < lane.end) first = std::min(first.value_or(Time::max()), as_time(lane.queue[lane.first].instant));
  }
  return first;
}

}  // namespace infuse::columns
