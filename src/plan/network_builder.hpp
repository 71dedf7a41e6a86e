#pragma once

#include "plan/layout_builder.hpp"
#include "plan/network.hpp"
#include "plan/strategy.hpp"

namespace infuse::plan {

/// Compiles the joined clauses of the constraints that are not checked in turn into one network, for the shards. It
/// tells `layouts` what that reads.
Network build_network(std::span<const Strategy> strategies, LayoutBuilder& layouts);

/// Does the same for some of the other constraints. This network is not sharded, and has that place in `Plan::in_turn`.
Network build_network_in_turn(std::span<const Strategy> strategies, std::span<const std::uint32_t> constraints,
                              LayoutBuilder& layouts, std::uint32_t place);

/// The terms of one of the program's alarms.
struct AlarmPlan {
  std::vector<expr::Term> key;
  std::vector<expr::Term> message;
};

/// Compiles the alarms. The aggregates of their messages make a network with no clause.
Network build_message_network(const language::Program& program, const Strategies& strategies, LayoutBuilder& layouts,
                              std::vector<AlarmPlan>& alarms);

}  // namespace infuse::plan
