// The one way by which a pushed record enters its windows, with or without verdicts.
#include <cassert>

#include "timeline/timeline.hpp"
#include "window/fed_contexts_inline.hpp"

namespace infuse::timeline {

[[gnu::always_inline]] inline void Timeline::end_step() {
  writer_.end_step();
  if (resolver_ != nullptr) resolver_->resolve();
}

/// The element is marked already, unless it has computed fields.
[[gnu::always_inline]] inline std::optional<Refusal> Timeline::push_record(base::Element* element,
                                                                           const plan::ElementLayout& layout) {
  writer_.stamp(*element, layout);
  if (element->time > writer_.clock() && fed_.follows_records()) {
    if (resolver_ != nullptr) {
      resolver_->advance(element->time, element);
    } else {
      fed_.move_clock(element->time, element);
    }
  }
  if (std::optional<Refusal> refusal = fed_.accept(element, layout)) {
    writer_.retire_unless_retained(element);
    return refusal;
  }

  // In its first step the record enters every context that does not wait for its verdict.
  if (resolver_ != nullptr) resolver_->await_verdict(element);
  fed_.enter_ordinary_contexts(element, layout);
  end_step();

  // In a second step it enters the `passed` contexts, and the variables over its type let go of it.
  const bool has_passed = resolver_ != nullptr && resolver_->passes_at_once(*element, layout);
  const bool enters_passed = has_passed && layout.has_passed_contexts;
  if (enters_passed) fed_.enter_passed(element, layout);
  if (layout.momentary_group) fed_.leave_momentary_group(element, layout);
  if (enters_passed || layout.momentary_group) end_step();

  if (resolver_ != nullptr) {
    resolver_->end_push(element, layout);
  } else if (element->retainers == 0) {
    writer_.retire_unless_retained(element);
  }
  return std::nullopt;
}

/// Takes one element off the front, and then more until the part is full or one is refused.
std::optional<Refusal> Timeline::push_records(std::span<base::Element* const>& elements,
                                              const plan::ElementLayout& layout) {
  assert(!elements.empty());
  for (std::size_t taken = 1;; ++taken) {
    std::optional<Refusal> refusal = push_record(elements[taken - 1], layout);
    if (refusal || taken == elements.size() || is_part_full()) {
      elements = elements.subspan(taken);
      return refusal;
    }
  }
}

}  // namespace infuse::timeline
