// Runs a network's searches over one shard's indexes: nested loops, each over what a probe finds.
#pragma once

#include <vector>

#include "base/cancellation.hpp"
#include "index/index.hpp"

namespace infuse::join {

class Searcher {
 public:
  Searcher(std::span<const plan::IndexPlan> plans, base::CancellationPoll cancellation, std::size_t worth_a_tree)
      : indexes_(plans.size()), cancellation_(cancellation), worth_a_tree_(worth_a_tree) {
    for (std::size_t i = 0; i < plans.size(); ++i) indexes_[i].bind(plans[i]);
  }

  [[nodiscard]] index::Index& index(std::uint32_t number) { return indexes_[number]; }
  [[nodiscard]] base::CancellationPoll& cancellation() { return cancellation_; }

  /// Calls `reach(goal, scope)` with each complete binding in the scope until it returns true, and returns whether it
  /// did. A binding can come more than once.
  template <typename Reach>
  [[gnu::always_inline]] bool search(const plan::Fork& fork, expr::Scope& scope, const Reach& reach) {
    for (const plan::Stage& stage : fork.open_stages) {
      if (run(stage, scope, reach)) return true;
    }
    return fork.trie.pass(scope, [&](std::uint32_t exit) {
      return exit < fork.stages.size() ? run(fork.stages[exit], scope, reach)
                                       : reach(fork.goals[exit - fork.stages.size()], scope);
    });
  }

 private:
  template <typename Reach>
  [[gnu::noinline]] bool run(const plan::Stage& stage, expr::Scope& scope, const Reach& reach) {
    for (const plan::Probe& probe : stage.probes) {
      std::array<std::uint64_t, expr::Key::max_words> computed;
      const std::uint64_t* words = computed.data();
      if (probe.stored_offset != 0) [[likely]] {
        words = scope.bound[probe.stored_variable]->words(probe.stored_offset);
      } else {
        probe.key.compute(scope, computed.data());
      }
      if (probe.key.grid()) {
        const bool planar = probe.key.grid()->dimensions() == 2;
        if (planar ? run_near<2>(stage, probe, words, scope, reach) : run_near<3>(stage, probe, words, scope, reach))
          return true;
      } else if (const index::Bucket* bucket = indexes_[probe.index].find(*words)) {
        if (run_over(*bucket, stage, probe, scope, reach, [](const base::Element*) { return true; })) return true;
      }
    }
    return false;
  }

  template <std::size_t Dimensions, typename Reach>
  [[gnu::noinline]] bool run_near(const plan::Stage& stage, const plan::Probe& probe, const std::uint64_t* centre,
                                  expr::Scope& scope, const Reach& reach) {
    if (*centre == expr::no_group) return false;
    const index::Index& index = indexes_[probe.index];
    const expr::Grid& grid = *probe.key.grid();
    const auto visit = [&](const index::Bucket& bucket) __attribute__((always_inline)) {
      return run_over(bucket, stage, probe, scope, reach, [&](const base::Element* element) {
        return grid.in_reach<Dimensions>(centre, index.words_of(element));
      });
    };
    if (Dimensions == 3 && expr::Grid::is_wild(centre)) return index.find_any(visit);
    std::array<std::uint64_t, 9> cells;
    for (const std::uint64_t cell : std::span{cells}.first(grid.near<Dimensions>(centre, cells))) {
      if (const index::Bucket* bucket = index.find(cell); bucket && visit(*bucket)) return true;
    }
    return false;
  }

  template <typename Reach>
  [[gnu::always_inline]] bool run_over(const index::Bucket& bucket, const plan::Stage& stage, const plan::Probe& probe,
                                       expr::Scope& scope, const Reach& reach, const auto& is_candidate) {
    const auto visit = [&](const base::Element* element) __attribute__((always_inline)) {
      if (element == (stage.spares_first ? scope.bound[0] : nullptr)) return false;
      scope.bound[stage.variable] = element;
      return is_candidate(element) && search(stage.then, scope, reach);
    };
    if (!bucket.large_bucket()) [[likely]] {
      cancellation_.count(bucket.few().size());
      for (const base::Element* const* element = std::to_address(bucket.few().end()); element != bucket.few().data();) {
        if (visit(*--element)) return true;
      }
      return false;
    }
    return run_over_large_bucket(
        *bucket.large_bucket(), stage, probe, scope,
        [this, visit](const base::Element* element) { return cancellation_.count(), visit(element); });
  }

  [[gnu::noinline]] bool run_over_large_bucket(index::LargeBucket& large_bucket, const plan::Stage& stage,
                                               const plan::Probe& probe, const expr::Scope& scope, const auto& visit) {
    if (!stage.box || large_bucket.size() <= worth_a_tree_) return large_bucket.scan(visit);
    return large_bucket.find({*stage.box, scope, probe.tree, worth_a_tree_}, std::cref(visit));
  }

  std::vector<index::Index> indexes_;
  base::CancellationPoll cancellation_;
  std::size_t worth_a_tree_;
};

}  // namespace infuse::join
