// What rules say about time, as far as a run needs to know it.
#pragma once

#include "language/program.hpp"

namespace infuse::plan {

/// The longest time for which a `keep`, a `within`, a look-ahead or a `hold` keeps a record.
Duration longest_window(const language::Program& program);

/// The longest that any alarm waits, to open and then to close.
Duration longest_alarm_wait(const language::Program& program);

/// A context of the constraint that a record has already left when its `hold` or its look-ahead is over, if there is
/// one.
std::optional<std::uint32_t> context_outlasted_by_wait(const language::Constraint& constraint,
                                                       const language::Program& program);

/// Whether the constraint looks for times that go back, which sorting the input would hide from it.
bool looks_for_disorder(const language::Constraint& constraint, const language::Program& program);

}  // namespace infuse::plan
