#include "columns/steps.hpp"

#include <algorithm>
#include <cassert>

namespace infuse::columns {

StepNumbering::StepNumbering(const language::Program& program, const plan::Plan& plan, Rows& rows)
    : plan_(plan), rows_(rows) {
  for (const plan::WindowGroup& group : plan.layouts.window_groups) {
    WindowSet windows = 0;
    for (const std::uint32_t context : group.contexts) windows |= window_bit(context);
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
    if (lane.first > lane.queue.size() / 2) {
      lane.queue.erase(lane.queue.begin(), lane.queue.begin() + static_cast<std::ptrdiff_t>(lane.first));
      lane.erased += std::exchange(lane.first, 0);
    }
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

  const std::size_t before = lane.queue.size();
  lane.queue.resize(before + rows);
  Due* next = &lane.queue[before];
  for (std::size_t row = 0; row < rows; ++row) {
    *next = {times[row] + keep, windows[row] & own};
    next += (windows[row] & own) != 0 ? 1 : 0;
  }
  lane.queue.resize(static_cast<std::size_t>(next - lane.queue.data()));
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
    members.push_back(lane.erased + lane.queue.size());
    lane.queue.push_back({time + lane.keep, lane.windows});
  }
}

void StepNumbering::merge_into_due(std::span<const Due> more) {
  if (more.empty()) return;
  if (due_.empty()) return due_.assign(more.begin(), more.end());

  merged_.resize(due_.size() + more.size());
  const Due* a = due_.data();
  const Due* b = more.data();
  Due* to = merged_.data();
  while (a != std::to_address(due_.end()) && b != std::to_address(more.end())) {
    // Which list is next cannot be predicted, so this takes no branch.
    const std::size_t from_b = b->instant < a->instant ? 1 : 0;
    *to++ = *std::array{a, b}[from_b];
    a += from_b ^ 1;
    b += from_b;
  }
  std::copy(b, std::to_address(more.end()), std::copy(a, a + (std::to_address(due_.end()) - a), to));
  due_.swap(merged_);
}

/// It leaves one entry for each instant at which something happens, and then one that is never due.
void StepNumbering::take_due(std::int64_t clock) {
  due_.clear();
  for (Lane& lane : lanes_) {
    const std::span<const Due> waiting = std::span{lane.queue}.subspan(lane.first);
    if (waiting.empty() || waiting.front().instant > clock) continue;
    const std::span<const Due> due{waiting.begin(), std::ranges::upper_bound(waiting, clock, {}, &Due::instant)};
    merge_into_due(due);
    lane.first += due.size();
  }
  std::ranges::sort(ticks_, {}, &Due::instant);
  merge_into_due(ticks_);
  ticks_.clear();

  due_.push_back({INT64_MAX, 0});
  Due* const due = due_.data();
  std::size_t count = 0;
  WindowSet windows = 0;
  for (std::size_t place = 0, last = due_.size() - 1; place < last; ++place) {
    windows |= due[place].windows;
    const WindowSet goes_on = due[place + 1].instant == due[place].instant ? ~WindowSet{0} : 0;
    due[count] = {due[place].instant, windows};
    count += (windows & ~goes_on) != 0 ? 1 : 0;
    windows &= goes_on;
  }
  due[count] = {INT64_MAX, 0};
  due_.resize(count + 1);
}

void StepNumbering::number(std::size_t rows, std::int64_t clock) {
  take_due(clock);
  if (const std::size_t most = 2 * rows + due_.size(); instants_.size() < most) {
    instants_.resize(2 * most);
    changes_.resize(2 * most);
  }
  if (step_of_row_.size() < rows) step_of_row_.resize(rows);
  merge_rows_and_due(rows);
}

void StepNumbering::merge_rows_and_due(std::size_t rows) {
  const std::int64_t* const times = rows_.times() + rows_.batch_start();
  const WindowSet* const windows = rows_.windows() + rows_.batch_start();
  const WindowSet entered = contexts_ | momentary_;
  const WindowSet momentary = momentary_;
  const std::uint32_t second_step = momentary != 0 ? 1 : 0;
  Time* const instants = instants_.data();
  WindowSet* const changes = changes_.data();
  std::uint32_t* const step_of_row = step_of_row_.data();

  // Each round writes as if a row came next, with both its steps. It then moves on by what really came.
  const Due* due = due_.data();
  std::uint32_t step = 0;
  for (std::size_t row = 0; row < rows;) {
    const std::uint32_t is_row = times[row] < due->instant ? 1 : 0;
    instants[step] = instants[step + 1] = as_time(std::min(times[row], due->instant));
    changes[step] = std::array{due->windows, windows[row] & entered}[is_row];
    changes[step + 1] = momentary;
    step_of_row[row] = step;
    step += 1 + (is_row & second_step);
    row += is_row;
    due += is_row ^ 1;
  }
  for (; due->instant != INT64_MAX; ++due, ++step) {
    instants[step] = as_time(due->instant);
    changes[step] = due->windows;
  }
  steps_ = step;
}

std::uint32_t StepNumbering::step_of(Moment moment) const {
  if (moment.kind != Moment::Kind::instant)
    return step_of_row_[static_cast<std::size_t>(moment.value)] + (moment.kind == Moment::Kind::after_row ? 1 : 0);

  // What falls due at an instant comes before the rows of that time.
  const auto place = std::ranges::lower_bound(instants(), as_time(moment.value));
  assert(place != instants().end() && *place == as_time(moment.value));
  return static_cast<std::uint32_t>(place - instants().begin());
}

void StepNumbering::count(std::span<std::uint64_t> counts) const {
  for (std::size_t set = 0; set < counts.size(); ++set) {
    WindowSet windows = 0;
    for (const std::uint32_t context : plan_.context_sets[set]) windows |= window_bit(context);
    std::uint32_t steps = 0;
    for (const WindowSet changed : std::span{changes_.data(), steps_}) steps += (changed & windows) != 0 ? 1 : 0;
    counts[set] += steps;
  }
}

std::optional<Time> StepNumbering::next_due() {
  std::optional<Time> first;
  for (Lane& lane : lanes_) {
    while (lane.first < lane.queue.size() && lane.queue[lane.first].windows == 0) ++lane.first;
    if (lane.first < lane.queue.size())
      first = std::min(first.value_or(Time::max()), as_time(lane.queue[lane.first].instant));
  }
  return first;
}

}  // namespace infuse::columns
