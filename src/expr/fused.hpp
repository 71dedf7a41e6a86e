// The commonest tests of sensor rules, each as one closure that knows its types: a field, a difference or a distance
// against a constant, and a field against a field. They mean just what the general closures do, at a third of the cost.
#pragma once

#include <optional>

#include "base/polygon.hpp"
#include "expr/test.hpp"

namespace infuse::expr {

/// Nothing for any other formula. A constant is on the right.
std::optional<Test> fused(const language::Expr& formula);

/// For an `inside` test with these corners, if its point is two real fields.
std::optional<Test> fused_inside(const language::Expr& test, const base::Polygon& polygon);

}  // namespace infuse::expr
