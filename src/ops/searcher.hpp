// Runs a network's searches over one shard's indexes: nested loops, each over what a probe finds.
#pragma once

#include <vector>

#include "base/cancellation.hpp"
#include "store/index.hpp"

namespace infuse::ops {

class Searcher {
 public:
  Searcher(std::span<const plan::IndexPlan> plans, base::Pulse pulse, std::size_t worth_a_tree)
      : indexes_(plans.size()), pulse_(pulse), worth_a_tree_(worth_a_tree) {
    for (std::size_t i = 0; i < plans.size(); ++i) indexes_[i].bind(plans[i]);
  }

  [[nodiscard]] store::Index& index(std::uint32_t number) { return indexes_[number]; }
  [[nodiscard]] base::Pulse& pulse() { return pulse_; }

  /// Calls `reach(goal)` with each complete binding in the scope until it returns true, and returns whether it did. A
  /// binding can come more than once.
  template <typename Reach>
  bool search(const plan::Fork& fork, expr::Scope& scope, const Reach& reach) {
    return fork.sieve.pass(scope, [&](std::uint32_t exit) {
      return exit < fork.stage_count ? run(fork.stages[exit], scope, reach)
                                     : reach(fork.goals[exit - fork.stage_count]);
    });
  }

 private:
  template <typename Reach>
  bool run(const plan::Stage& stage, expr::Scope& scope, const Reach& reach) {
    const auto visit = [&](const base::Element* element) {
      pulse_.count();
      scope.bound[stage.variable] = element;
      return search(stage.then, scope, reach);
    };
    for (const plan::Probe& probe : stage.probes) {
      std::array<std::uint64_t, expr::Key::max_words> computed;
      const std::uint64_t* words = computed.data();
      if (probe.stored_offset != 0) {
        words = scope.bound[probe.stored_variable]->words(probe.stored_offset);
      } else {
        probe.key.compute(scope, computed.data());
      }
      const auto narrowing = [&] {
        return stage.box ? std::optional<store::Narrowing>{{*stage.box, scope, probe.tree, worth_a_tree_}}
                         : std::nullopt;
      };
      const store::Index& index = indexes_[probe.index];
      if (probe.key.grid() ? find_near(index, *probe.key.grid(), words, narrowing, visit)
                           : index.find(*words, narrowing, visit))
        return true;
    }
    return false;
  }

  static bool find_near(const store::Index& index, const expr::Grid& grid, const std::uint64_t* centre,
                        const auto& narrowing, const auto& visit) {
    if (*centre == expr::no_group) return false;
    if (expr::Grid::is_wild(centre)) return index.find_all(std::cref(visit));
    const auto visit_in_reach = [&](const base::Element* element) {
      return grid.in_reach(centre, index.words_of(element)) && visit(element);
    };
    return grid.find_near(centre, [&](std::uint64_t cell) { return index.find(cell, narrowing, visit_in_reach); });
  }

  std::vector<store::Index> indexes_;
  base::Pulse pulse_;
  std::size_t worth_a_tree_;
};

}  // namespace infuse::ops
