// Which given values a constraint cannot be decided without. The stores count the records that lack them, so that a run
// can say that a constraint decided nothing.
#pragma once

#include "plan/layout_builder.hpp"

namespace infuse::plan {

/// An optional field that a test needs.
struct RequiredValue {
  std::string field;
  std::uint32_t reaching = 0;  ///< The counter of the records that reach the test.
  std::uint32_t lacking = 0;   ///< The counter of those among them that lack the field.
  bool may_have_gaps = false;  ///< It is worth telling only if all of them lack it.
};

/// A field whose absence keeps a record out of one of the constraint's contexts.
struct RequiredForContext {
  std::size_t type = 0;
  std::uint32_t field = 0;
};

/// A field that the rules test with `missing` is never listed, since they then say what its absence means.
struct RequiredValues {
  std::vector<RequiredForContext> of_contexts;
  std::vector<RequiredValue> of_premises;
  std::vector<std::vector<RequiredValue>> of_tests;  ///< There is a list for each test of the conclusion.
};

/// The constraint ranges over the contexts that stand in for its own, and not over views.
RequiredValues required_values(const language::Constraint& constraint, const language::Program& program,
                               LayoutBuilder& layouts);

}  // namespace infuse::plan
