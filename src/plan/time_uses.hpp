// What rules say about time, as far as a run needs to know it.
#pragma once

#include "language/program.hpp"

namespace infuse::plan {

/// If the constraint says that something must have been heard lately, as a heartbeat does, this is how lately.
std::optional<Duration> silence_window(const language::Constraint& constraint, const language::Program& program);

/// The longest time for which a `keep`, a `within` or a `hold` keeps a record.
Duration longest_window(const language::Program& program);

/// Whether the constraint looks for times that go back, which sorting the input would hide from it.
bool looks_for_disorder(const language::Constraint& constraint, const language::Program& program);

}  // namespace infuse::plan
