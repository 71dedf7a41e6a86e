// How time passes: what is due next, and what happens at each instant on the way.
#include <algorithm>

#include "timeline/timeline.hpp"

namespace infuse::timeline {

using window::earlier;

void Timeline::move_clock(Time time) {
  if (columns_ != nullptr) {
    advance_columns(time);
  } else if (resolver_ != nullptr) {
    pass_time(time, nullptr);
  } else {
    fed_.advance(time, nullptr);
  }
}

/// It stops wherever a window changes, a test of `now` changes, or a wait or a hold ends. `mover` is the record that
/// brought the time.
void Timeline::pass_time(Time time, const base::Element* mover) {
  while (writer_.clock() < time) {
    end_waits_until(writer_.clock());
    resolver_->end_holds();

    const std::optional<Time> timer = fed_.next_due();
    const std::optional<Time> stop = earlier(earlier(timer, first_instant_to_end()), resolver_->next_change(true));
    fed_.advance(std::min(time, stop.value_or(time)), mover);
    if (writer_.clock() == timer) {
      resolver_->resolve();
    } else {
      resolver_->notice_time();
    }
  }
}

void Timeline::end_waits_until(Time time) {
  while (series::SeriesTable* const table = computed_.first_to_end_a_wait()) {
    if (table->first_due()->time > time) return;
    look_ahead(table->take_due());
  }
}

void Timeline::end_lapsed_waits() {
  for (base::Element* element : std::exchange(lapsed_, {})) look_ahead(element);
}

/// A wait and a hold both last through their last instant.
std::optional<Time> Timeline::first_instant_to_end() const {
  const series::SeriesTable* const table = computed_.first_to_end_a_wait();
  return earlier(resolver_->first_hold(), table != nullptr ? std::optional{table->first_due()->time} : std::nullopt);
}

std::optional<Time> Timeline::first_timer(bool with_calendars) const {
  if (columns_ != nullptr) return columns_->next_due();
  if (resolver_ == nullptr) return fed_.next_due();
  std::optional<Time> end = first_instant_to_end();
  if (end) *end += Duration{1};
  return earlier(earlier(fed_.next_due(), end), resolver_->next_change(with_calendars));
}

std::optional<Time> Timeline::next_due(std::optional<Time> other) const {
  std::optional<Time> due = earlier(first_timer(true), other);
  if (!waiting_.empty()) due = earlier(due, waiting_.begin()->first);
  return due ? std::optional{*due + reorder_} : std::nullopt;
}

bool Timeline::drain_one(std::optional<Time> other) {
  const std::optional<Time> timer = first_timer(false);
  const std::optional<Time> due = timer ? timer : other;
  if (due) move_clock(*due);
  newest_ = writer_.clock();
  return due.has_value();
}

}  // namespace infuse::timeline
