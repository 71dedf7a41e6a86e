// The one way by which a pushed record enters its windows, with or without verdicts.
#include <cassert>

#include "timeline/timeline.hpp"
#include "window/fed_contexts_inline.hpp"

namespace infuse::timeline {

[[gnu::always_inline]] inline void Timeline::end_step() {
  writer_.end_step();
  if (resolver_ != nullptr) resolver_->resolve();
}

/// The record has been judged. In one more step it enters the `passed` contexts, and the variables over its type let go
/// of it.
[[gnu::always_inline]] inline void Timeline::conclude(base::Element* element, const plan::ElementLayout& layout,
                                                      std::optional<std::uint32_t> momentary_group) {
  const bool has_passed = resolver_ != nullptr && resolver_->passes_at_once(*element, layout);
  const bool enters_passed = has_passed && layout.has_passed_contexts;
  if (enters_passed) fed_.enter_passed(element, layout);
  if (momentary_group) fed_.leave_momentary_group(element, *momentary_group);
  if (enters_passed || momentary_group) end_step();

  if (resolver_ != nullptr) {
    resolver_->end_push(element, layout);
  } else if (element->retainers == 0) {
    writer_.retire_unless_retained(element);
  }
}

/// A record need not wait for the clock once its own series has gone beyond its reach.
void Timeline::end_overtaken_waits(const base::Element& newcomer, const plan::ElementLayout& layout) {
  series::SeriesTable& table = *computed_.series_of(layout);
  while (base::Element* const overtaken = table.take_overtaken(newcomer, writer_.clock())) look_ahead(overtaken);
}

void Timeline::wait_for_later_records(base::Element* element, const plan::ElementLayout& layout) {
  if (layout.momentary_group) {
    fed_.leave_momentary_group(element, *layout.momentary_group);
    end_step();
  }

  series::SeriesTable& table = *computed_.series_of(layout);
  if (table.order() == series::Order::older) {
    look_ahead(element);
  } else {
    table.wait(element, writer_.clock());
  }
}

/// The record's wait is over, so the constraints that look ahead judge it, in a step of their own.
void Timeline::look_ahead(base::Element* element) {
  const plan::ElementLayout& layout = layout_of(*element);
  if (layout.look_ahead_group) {
    resolve::Resolver::begin_look_ahead(*element, layout);
    fed_.enter_look_ahead_group(element, layout);
    end_step();
  }
  resolver_->end_look_ahead(*element);
  conclude(element, layout, layout.look_ahead_group);
}

/// The element is marked already, unless it has computed fields or series terms.
[[gnu::always_inline]] inline std::optional<Refusal> Timeline::push_record(base::Element* element,
                                                                           const plan::ElementLayout& layout) {
  writer_.stamp(*element, layout);
  if (element->time > writer_.clock() && fed_.follows_records()) {
    if (resolver_ != nullptr) {
      pass_time(element->time, element);
    } else {
      fed_.move_clock(element->time, element);
    }
  }
  if (layout.look_ahead_group) end_overtaken_waits(*element, layout);
  if (std::optional<Refusal> refusal = fed_.accept(element, layout)) {
    writer_.retire_unless_retained(element);
    return refusal;
  }

  // In its first step the record enters every context that does not wait for its verdict.
  if (resolver_ != nullptr) resolver_->await_verdict(element, layout);
  fed_.enter_ordinary_contexts(element, layout);
  end_step();

  if (layout.look_ahead_group) {
    wait_for_later_records(element, layout);
  } else {
    conclude(element, layout, layout.momentary_group);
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
