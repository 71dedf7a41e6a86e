#pragma once

#include "plan/layout_builder.hpp"
#include "plan/network.hpp"
#include "plan/strategy.hpp"

namespace infuse::plan {

/// Compiles every joined clause into one network, and tells `layouts` what that reads.
Network build_network(std::span<const Strategy> strategies, LayoutBuilder& layouts);

}  // namespace infuse::plan
