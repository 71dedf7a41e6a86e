// Fills in the hidden fields from which a record's flags come. A test is true unless its constraint raises a violation,
// which makes it false, or a doubt, which makes it unknown.
#pragma once

#include <cassert>
#include <span>

#include "ops/link.hpp"
#include "plan/plan.hpp"

namespace infuse::resolve {

/// It is called before the step in which the record meets its tests that look ahead, or its others.
inline void start_tests(base::Element& record, const plan::ElementLayout& layout, bool looks_ahead) {
  for (const plan::TestPlan& plan : layout.tests) {
    const bool has_value = plan.test.takes_missing || !record.values()[plan.test.field].missing();
    const bool is_skipped = plan.is_resolved && record.is_dropped();
    if (plan.looks_ahead == looks_ahead && has_value && !is_skipped) record.values()[plan.test.outcome] = true;
  }
}

inline void note_outcomes(std::span<const ops::LinkEvent> events, const plan::Plan& plan) {
  const std::size_t declared = plan.outcome_of.size() - plan.doubts.size();
  for (const ops::LinkEvent& event : events) {
    const std::optional<std::uint32_t> field = plan.outcome_of[event.constraint];
    if (!field || !event.raised) continue;

    // No operator reads an outcome, so the timeline, for which this works, may change it.
    assert(event.link.front().variable == 0);
    Value& outcome = const_cast<base::Element*>(event.link.front().element)->values()[*field];
    if (event.constraint < declared) {
      outcome = false;
    } else if (base::equal(outcome, true)) {
      outcome = Value{};
    }
  }
}

}  // namespace infuse::resolve
