#pragma once

#include <string>
#include <vector>

#include <infuse/outcome.hpp>

#include "expr/scope.hpp"
#include "language/program.hpp"

namespace infuse::detail {

/// The application's predicates beside Program::predicates. Throws UsageError, naming each that does not match.
std::vector<Predicate> resolve_predicates(const language::Program& program, const Predicates& predicates);

/// Moves what the predicates threw into `errors`.
void take_errors(plan::Externs& externs, const Rules& rules, const std::string& constraint,
                 std::vector<PredicateError>& errors);

}  // namespace infuse::detail
