#pragma once

#include <cstdint>
#include <vector>

#include <infuse/options.hpp>

#include "language/program.hpp"

namespace infuse::plan {

/// For each context, the first one that always holds the same elements, and so can stand in for it. With
/// Steps::change no two do, since a record enters them in separate steps.
std::vector<std::uint32_t> shared_contexts(const language::Program& program, Steps steps);

/// The constraint over the contexts that stand in for its own.
language::Constraint over_shared(language::Constraint constraint, const std::vector<std::uint32_t>& shared);

}  // namespace infuse::plan
