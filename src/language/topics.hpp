// Checks the patterns of the topics that a record type comes from.
#pragma once

#include "language/symbols.hpp"

namespace infuse::language {

/// It returns the pattern's levels. Each is a plain name, `{field}`, `+`, or at the end `#`.
std::vector<std::string> check_topic(const Node& pattern, const RecordInfo& record, Symbols& symbols,
                                     syntax::Report& report);

}  // namespace infuse::language
