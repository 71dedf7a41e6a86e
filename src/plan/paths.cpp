#include "plan/paths.hpp"

#include <algorithm>

#include "expr/box_filter.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::listed;
using language::only;
using language::Op;
using language::Variables;

constexpr int band_selectivity = 8;

/// Greedy: next comes the variable with the best guards. A condition is tested as soon as its variables are bound, but
/// an extern predicate only on the final candidates.
class PathFinder {
 public:
  PathFinder(Variables given, Variables wanted, const std::vector<Expr>& conditions)
      : bound_(given), wanted_(wanted | given) {
    for (const Expr& condition : conditions)
      waiting_.push_back({&condition, contains(condition, Op::call) ? wanted_ : free_variables(condition)});
  }

  /// With `ends_well`, all that the path finds is put to use, so only what it finds in vain counts as growth.
  Path find(std::size_t query, bool ends_well) && {
    Path path{query, listed(bound_), ready_with(0)};
    while (bound_ != wanted_) {
      std::erase_if(waiting_, [this](const Waiting& waiting) { return (waiting.needs & ~bound_) == 0; });
      Hop& best = path.hops.emplace_back();
      for (const std::uint32_t candidate : listed(wanted_ & ~bound_)) {
        if (Hop hop = hop_to(candidate); best.guards.empty() || merit(hop) > merit(best)) best = std::move(hop);
      }
      bound_ |= only(best.variable);
      best.growth = growth(best, ends_well && bound_ == wanted_);
    }
    return path;
  }

 private:
  struct Waiting {
    const Expr* condition;
    Variables needs;
  };

  [[nodiscard]] std::vector<Expr> ready_with(Variables more) const {
    std::vector<Expr> ready;
    for (const auto& [condition, needs] : waiting_) {
      if ((needs & ~bound_ & ~more) == 0) ready.push_back(*condition);
    }
    return ready;
  }

  [[nodiscard]] Hop hop_to(std::uint32_t variable) const {
    const Target target{variable, bound_};
    std::vector<Expr> relevant, ready = ready_with(only(variable));
    for (const auto& [condition, needs] : waiting_) {
      if ((needs & only(variable)) != 0 && relevant.size() < max_conditions) relevant.push_back(*condition);
    }
    Hop hop{variable, derive_guards(relevant, target)};
    for (Expr& condition : ready)
      (is_key(condition, target) ? hop.keys : hop.conditions).push_back(std::move(condition));
    const std::span<const Expr> first =
        std::span{hop.conditions}.first(std::min(hop.conditions.size(), max_conditions));
    hop.box = expr::boxable(connect(Op::all, {first.begin(), first.end()}), variable);
    hop.band = is_band(conjuncts(hop.box), variable);
    return hop;
  }

  static int merit(const Hop& hop) {
    return selectivity(hop.guards) + (hop.band ? band_selectivity : hop.box != Expr{} ? 1 : 0);
  }

  static Growth growth(const Hop& hop, bool all_used) {
    const bool exact =
        std::ranges::all_of(hop.conditions, [&](const Expr& condition) { return is_tight(condition, hop.variable); });
    if (hop.band || std::ranges::all_of(hop.guards, &Guard::has_grid) || (all_used && exact)) return Growth::nothing;
    return hop.is_guarded() ? Growth::key : Growth::window;
  }

  Variables bound_;
  Variables wanted_;
  std::vector<Waiting> waiting_;
};

/// A block can only change for bindings that pass the plain conditions of every query from it up to the clause.
Path delta_query(const Join& join, std::uint32_t changed, std::size_t block, bool ends_well) {
  Variables variables = 0;
  std::vector<Expr> conditions;
  for (std::size_t number = block;; number = join.queries[number].parent) {
    variables |= join.queries[number].variables;
    std::ranges::copy_if(join.queries[number].conditions, std::back_inserter(conditions), language::is_plain);
    if (number == 0) return PathFinder{only(changed), variables, conditions}.find(block, ends_well);
  }
}

}  // namespace

Paths::Paths(const Join& join) : blocks(join.queries.size()) {
  const Query& root = join.queries.front();
  for (const QuerySource& link : root.sources)
    links.push_back(PathFinder{only(link.variable), root.variables, root.conditions}.find(0, true));

  // Where a block is all that stands between a binding and its violation, a recheck after the block has turned is an
  // event.
  const bool one_decides =
      std::ranges::count_if(root.conditions, std::not_fn(language::is_plain)) == 1 && join.queries.size() == 2;
  for (std::size_t number = 1; number < blocks.size(); ++number) {
    const Query& block = join.queries[number];
    auto& [witness, owners, delta_queries] = blocks[number];
    witness = PathFinder{block.outer, block.variables, block.conditions}.find(number, true);
    if (block.upkeep == Upkeep::witnessed) {
      owners = PathFinder{block.variables, block.outer, block.conditions}.find(number, true);
    }
    if (join.trigger || join.is_passive) continue;
    if (block.upkeep == Upkeep::witnessed) {
      delta_queries.push_back(delta_query(join, witness.given.front(), 0, one_decides));
      continue;
    }
    for (const QuerySource& own : block.sources)
      delta_queries.push_back(delta_query(join, own.variable, number, one_decides && block.upkeep == Upkeep::keyed));
  }
}

}  // namespace infuse::plan
