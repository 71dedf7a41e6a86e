#pragma once

#include "language/program.hpp"

#include <infuse/partitions.hpp>

namespace infuse::partition {

/// By key where that is exact, since it copies no record; else by time. Those that split alike go together, so that the
/// records are shared out as few times as possible.
std::vector<Partitioning> partitionings(const language::Program& program);

/// Leaves these constraints, which are in order, and makes the contexts that they do not need take no record.
void keep_only(std::span<const std::size_t> constraints, language::Program& program);

}  // namespace infuse::partition
