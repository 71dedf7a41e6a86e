#pragma once

#include "plan/layout_builder.hpp"
#include "plan/network.hpp"
#include "plan/strategy.hpp"

namespace infuse::plan {

/// Compiles every joined clause into one network, and tells `layouts` what that reads.
/// Of the unresolved constraints, for the shards; or of the resolved ones, for one reader, numbered as a tree would be.
Network build_network(std::span<const Strategy> strategies, LayoutBuilder& layouts,
                      std::optional<std::uint32_t> referee = std::nullopt);

/// The terms of one of the program's alarms.
struct AlarmPlan {
  std::vector<expr::Term> key;
  std::vector<expr::Term> message;
};

/// Compiles the alarms. The aggregates of their messages make a network with no clause, for the reader of this number.
Network build_message_network(const language::Program& program, const Strategies& strategies, std::uint32_t reader,
                              LayoutBuilder& layouts, std::vector<AlarmPlan>& alarms);

}  // namespace infuse::plan
