#pragma once

#include <functional>

#include "base/geometry.hpp"
#include "expr/scope.hpp"

namespace infuse::plan {

/// A compiled formula, which says whether it is definitely true: a test of a missing value is not, and neither is its
/// negation. In negation normal form that is all of three-valued logic. To ask whether a formula is definitely false,
/// compile its negation.
using Test = std::function<bool(const Scope&)>;

/// Gives the test for a quantifier, whose meaning only an engine knows.
using QuantifierCompiler = std::function<Test(const language::Expr&)>;

/// The corners of an `inside` test, if it is one and they never change.
std::optional<base::Polygon> constant_polygon(const language::Expr& test);

Test compile_test(const language::Expr& formula, const QuantifierCompiler& quantifier = {});

}  // namespace infuse::plan
