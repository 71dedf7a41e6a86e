#pragma once

#include <infuse/rules.hpp>

#include "language/symbols.hpp"
#include "language/syntax_tree.hpp"

namespace infuse::language {

/// Checks the clauses that say how to read a field, and reports their faults. They may name constants.
FieldReading check_reading(std::span<const ReadingClause> clauses, const FieldInfo& field, bool has_topics,
                           Symbols& symbols, syntax::Report& report);

}  // namespace infuse::language
