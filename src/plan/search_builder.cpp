#include "plan/search_builder.hpp"

#include <bit>
#include <set>

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

language::Variables free_variables(const expr::KeyPlan& key) {
  language::Variables free = 0;
  for (const auto* terms : {&key.terms, &key.point}) {
    for (const Expr& term : *terms) free |= language::free_variables(term);
  }
  return free;
}

expr::KeyPlan renumbered(expr::KeyPlan key, std::span<const std::uint32_t> order) {
  for (auto* terms : {&key.terms, &key.point}) {
    for (Expr& term : *terms) term = language::renumbered(std::move(term), order);
  }
  return key;
}

/// What holds wherever one of the boxes does. Those that differ in a threshold become one.
Expr any_of(const std::vector<const Expr*>& boxes) {
  expr::Families families;
  for (const Expr* box : boxes) {
    for (const Expr& condition : conjuncts(*box)) families.add(condition);
  }
  std::set<Expr> distinct;
  for (const Expr* box : boxes) {
    std::vector<Expr> conditions = conjuncts(*box);
    for (Expr& condition : conditions) condition = Expr{families.weakest(condition)};
    distinct.insert(connect(Op::all, std::move(conditions)));
  }
  return connect(Op::any, {distinct.begin(), distinct.end()});
}

}  // namespace

SearchBuilder::Walk SearchBuilder::walk(const Path& path, Goal goal, const Names& names) {
  std::vector<std::uint32_t> order = path.given;
  for (const Hop& hop : path.hops) order.push_back(hop.variable);
  const auto place = [&](std::uint32_t variable) {
    return static_cast<std::uint32_t>(std::ranges::find(order, variable) - order.begin());
  };
  const auto translated = [&](std::vector<Expr> conditions) {
    for (Expr& condition : conditions) {
      condition = language::renumbered(names.with_blocks(std::move(condition)), order);
      if (is_plain(condition)) condition = canonical(std::move(condition));
    }
    return conditions;
  };
  for (std::uint32_t& variable : goal.variables) variable = place(variable);

  Walk walk{static_cast<std::uint32_t>(path.given.size()), {{translated(path.precondition)}}, {}, std::move(goal)};
  for (const Hop& hop : path.hops) {
    for (const auto& [own, known] : hop.guards) {
      ProbeSpec& probe =
          walk.legs.back().probes.emplace_back(ProbeSpec{names.index(hop.variable, own), renumbered(known, order)});
      if (const language::Variables free = free_variables(known); std::has_single_bit(free)) {
        const std::array variable{static_cast<std::uint32_t>(std::countr_zero(free))};
        probe.stored_variable = place(variable[0]);
        probe.stored_offset = names.key_offset(variable[0], renumbered(known, variable));
      }
    }
    const Expr& box = walk.boxes.emplace_back(expr::boxable(translated({hop.box}).front(), place(hop.variable)));
    walk.legs.back().axes = expr::axes_of(box, place(hop.variable));
    walk.legs.push_back({translated(hop.conditions), translated(hop.keys)});
  }
  return walk;
}

Fork SearchBuilder::merge(const std::vector<Walk>& walks) {
  std::vector<const Walk*> all(walks.size());
  std::ranges::transform(walks, all.begin(), [](const Walk& walk) { return &walk; });
  return fork(all, 0);
}

Fork SearchBuilder::fork(const std::vector<const Walk*>& walks, std::size_t leg) {
  std::map<Leg, std::vector<const Walk*>> going_on;
  for (const Walk* walk : walks) {
    if (leg + 1 < walk->legs.size()) going_on[walk->legs[leg]].push_back(walk);
  }
  Fork fork;
  std::vector<expr::ConditionTrie::Route> routes;
  const auto add_route = [&routes](const Leg& tests) {
    routes.push_back({static_cast<std::uint32_t>(routes.size()), tests.conditions, tests.keys});
  };
  for (const auto& [shared, sharers] : going_on) {
    const bool open = shared.conditions.empty() && shared.keys.empty();
    if (!open) add_route(shared);
    (open ? fork.open_stages : fork.stages).push_back(stage(sharers, leg));
  }
  for (const Walk* walk : walks) {
    if (leg + 1 < walk->legs.size()) continue;
    add_route(walk->legs[leg]);
    fork.goals.push_back(walk->goal);
  }
  fork.trie = expr::ConditionTrie{std::move(routes)};
  return fork;
}

Stage SearchBuilder::stage(const std::vector<const Walk*>& walks, std::size_t leg) {
  const Leg& shared = walks.front()->legs[leg];
  Stage stage{walks.front()->given + static_cast<std::uint32_t>(leg)};
  for (const auto& [index, key, stored_variable, stored_offset] : shared.probes) {
    stage.probes.push_back(
        {index, shared.axes.empty() ? 0 : tree(index, shared.axes), expr::Key{key}, stored_variable, stored_offset});
  }
  if (!shared.axes.empty()) {
    std::vector<const Expr*> boxes(walks.size());
    std::ranges::transform(walks, boxes.begin(), [leg](const Walk* walk) { return &walk->boxes[leg]; });
    stage.box.emplace(any_of(boxes), stage.variable);
  }
  stage.spares_first = std::ranges::all_of(walks, [&](const Walk* walk) {
    return std::ranges::any_of(walk->legs[leg + 1].conditions,
                               [&](const Expr& test) { return fails_on_one_element(test, 0, stage.variable); });
  });
  stage.then = fork(walks, leg + 1);
  return stage;
}

std::uint32_t SearchBuilder::tree(std::uint32_t index, const std::vector<expr::Axis>& axes) {
  std::vector<std::vector<Axis>>& trees = indexes_[index].trees;
  const auto [known, is_new] = trees_.try_emplace({index, axes}, trees.size());
  if (is_new) {
    trees.emplace_back();
    for (const auto& [term, ranked] : axes) trees.back().push_back({expr::Term{term}, ranked});
  }
  return known->second;
}

}  // namespace infuse::plan
