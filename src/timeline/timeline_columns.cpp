// The timeline's part while records are checked as columns: it keeps the clock, and lets in only what is in order.
#include <algorithm>
#include <cassert>

#include "timeline/timeline.hpp"

namespace infuse::timeline {

using store::Input;

bool Timeline::is_in_order() const {
  if (waiting() > 0 || writer_.clock() == window::no_time || jump_guard_.is_starting(newest())) return false;
  const std::vector<base::Element*> live = stores_.live();
  return std::ranges::none_of(live, &base::Element::came_late) &&
         std::ranges::none_of(live, &base::Element::is_dropped) &&
         std::ranges::is_sorted(live, {}, &base::Element::time);
}

bool Timeline::fits_columns(Time time) const {
  return time >= writer_.clock() && time <= jump_guard_.horizon(newest()) && !jump_guard_.is_starting(newest());
}

std::size_t Timeline::push_columns(const store::Chunk& chunk, std::span<const Input> inputs,
                                   std::uint64_t first_number) {
  const std::uint64_t* const cells = chunk.table(0).column(*layouts_.types.front().time_field) + inputs.front().row;
  const auto time_at = [cells](std::size_t place) { return Time{Duration{static_cast<std::int64_t>(cells[place])}}; };
  const Time horizon = jump_guard_.horizon(newest());

  std::size_t count = 0;
  for (Time last = writer_.clock(); count < inputs.size() && time_at(count) >= last && time_at(count) <= horizon;
       ++count)
    last = time_at(count);
  assert(count > 0);

  columns_->push(chunk, inputs.first(count), first_number, writer_.arrivals() + 1);
  writer_.count_arrivals(count);
  const Time newest = time_at(count - 1);
  heard_ = std::max(heard_, newest);
  if (newest == writer_.clock()) return count;

  std::size_t mover = count - 1;
  while (mover > 0 && time_at(mover - 1) == newest) --mover;
  const Label label = chunk.label(inputs[mover]);
  fed_.set_mover(label.id.missing() ? Value{first_number + mover} : label.id, label.tag);
  writer_.set_clock(newest);
  computed_.forget_expired();
  return count;
}

void Timeline::advance_columns(Time time) {
  if (time <= writer_.clock()) return;
  columns_->advance(time);
  fed_.advance(time, nullptr);
}

void Timeline::continue_from(const Timeline& earlier) {
  heard_ = earlier.heard_;
  fed_.continue_from(earlier.fed_);
}

}  // namespace infuse::timeline
