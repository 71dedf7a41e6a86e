// The parts of `FedContexts` that run for every record. They are here so that `Timeline::push_record` can inline them.
#pragma once

#include <cassert>

#include "window/fed_contexts.hpp"

namespace infuse::window {

/// Visits the numbers of the window groups that the element is bound for, in order.
[[gnu::always_inline]] inline void for_each_window_group(const base::Element& element,
                                                         const plan::ElementLayout& layout, const auto& visit) {
  for (std::uint32_t first = 0; first < layout.window_groups; first += 64) {
    std::uint64_t bits = element.words(layout.words)[first / 64];
    if (layout.window_groups - first < 64) bits &= (std::uint64_t{1} << (layout.window_groups - first)) - 1;
    for (; bits != 0; bits &= bits - 1)
      visit(layout.first_window_group + first + static_cast<std::uint32_t>(std::countr_zero(bits)));
  }
}

[[gnu::always_inline]] inline void FedContexts::note_departure(const WindowGroup& window_group,
                                                               const base::Element& element, Time time) {
  if (expects_order_) return;
  for (const std::uint32_t log : window_group.plan.departure_logs)
    departure_logs_[log].note(hash_of_fields(element, layouts_.departure_logs[log].key), time);
}

[[gnu::always_inline]] inline void FedContexts::fire(const Timer& timer) {
  const WindowGroup& window_group = window_groups_[timer.window_group];
  if (!window_group.only_keep) [[unlikely]] {
    if (timer.enters) return writer_.enter(window_group.mark_words, timer.element);
    if (window_group.newest) window_group.newest->expire(*timer.element);
  }
  note_departure(window_group, *timer.element, writer_.clock());
  writer_.leave(window_group.mark_words, timer.element);
}

[[gnu::always_inline]] inline void FedContexts::move_clock(Time time, const base::Element* mover) {
  assert(time > writer_.clock());
  while (timers_.next() <= time) {
    const Time instant = timers_.next();
    writer_.set_clock(instant);
    if (writer_.steps() == Steps::change) [[unlikely]] {
      fall_due_one_by_one();
    } else {
      do {
        fire(timers_.take());
      } while (timers_.next() == instant);
    }
    writer_.end_step();
  }
  writer_.set_clock(time);
  computed_.forget_expired();
  set_mover(mover != nullptr ? mover->id : Value{});
  mover_tag_ = mover != nullptr ? std::optional{mover->tag} : std::nullopt;
}

[[gnu::always_inline]] inline void FedContexts::arrive(std::uint32_t number, base::Element* element) {
  const WindowGroup& window_group = window_groups_[number];
  if (!window_group.only_keep) [[unlikely]]
    return arrive_otherwise(number, element);
  writer_.retain(element);
  timers_.set(window_group.exits, element->time + *window_group.only_keep, element, number, false);
  writer_.enter(window_group.mark_words, element);
  writer_.end_change();
}

[[gnu::always_inline]] inline std::optional<Refusal> FedContexts::accept(base::Element*& element,
                                                                         const plan::ElementLayout& layout) {
  if (layout.is_finished_in_turn) {
    if (std::optional<Refusal> refusal = finish(element, layout)) return refusal;
  }
  if (element->time >= writer_.clock() && writer_.has_room_for(1)) [[likely]]
    return std::nullopt;
  return screen(*element, layout);
}

[[gnu::always_inline]] inline void FedContexts::enter_ordinary_contexts(base::Element* element,
                                                                        const plan::ElementLayout& layout) {
  if (layout.traced) writer_.log().trace(element, pushed);
  for_each_window_group(
      *element, layout, [&](std::uint32_t number) __attribute__((always_inline)) {
        if (!layout.has_passed_contexts || !window_groups_[number].plan.window.passed) arrive(number, element);
      });
  if (!layout.lookbacks.empty()) remember(element, layout);
}

[[gnu::always_inline]] inline void FedContexts::leave_momentary_group(base::Element* element, std::uint32_t number) {
  const WindowGroup& window_group = window_groups_[number];
  note_departure(window_group, *element, element->time);
  writer_.log().write(window_group.mark_words, element, false);

  // Without its marks, the element cannot leave a second time if it is dropped later.
  DeltaLog::clear_marks(window_group.mark_words, element);
}

}  // namespace infuse::window
