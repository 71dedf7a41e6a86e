#pragma once

#include <string>
#include <vector>

#include <infuse/outcome.hpp>

#include "expr/externs.hpp"
#include "language/program.hpp"

namespace infuse::runtime {

/// The application's predicates beside Program::predicates. Throws UsageError, naming each that does not match.
std::vector<detail::Predicate> resolve_predicates(const language::Program& program, const Predicates& predicates);

/// What the predicates have thrown since the last time.
std::vector<PredicateError> take_errors(expr::Externs& externs, const Rules& rules);

}  // namespace infuse::runtime
