// Rules that differ in a constant would each get an index of their own. These passes loosen their guards until they are
// equal, and so shared. Every rule still tests its own constant on what is found.
#pragma once

#include <span>

#include "plan/strategy.hpp"

namespace infuse::plan {

/// Joins that are alike but for many thresholds in their filters all take the weakest.
void share_filters(std::span<Strategy> strategies);

/// Grids that are alike but for their reach take the greatest that is at most twice their own.
void share_grids(std::span<Strategy> strategies);

}  // namespace infuse::plan
