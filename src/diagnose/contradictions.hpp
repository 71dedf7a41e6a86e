// Proves that a formula cannot be true, for warnings. It is sound and far from complete: what it does not understand,
// or has no time for, it takes to be possible.
#pragma once

#include <optional>
#include <string>

#include "language/program.hpp"

namespace infuse::diagnose {

/// Why no elements of its variables' contexts can make the formula definitely true, if that can be shown. `given` are
/// the variables that are bound around it. Each thing tried takes one from the budget.
std::optional<std::string> contradiction_in(const language::Expr& formula, language::Variables given,
                                            const language::Constraint& constraint, const language::Program& program,
                                            std::ptrdiff_t& budget);

}  // namespace infuse::diagnose
