#include "paper/evaluator.hpp"

#include <mutex>

namespace infuse::paper {
namespace {

using plan::Formula;

/// What evaluating some of a quantifier's branches did.
struct Tally {
  std::int64_t deciding = 0;
  bool links_stale = false;
};

/// The branches to evaluate entirely: all of them, or just those of ASet and USet.
struct FreshBranches {
  const Members& members;
  Mode mode;

  [[nodiscard]] std::size_t size() const {
    return mode == Mode::entire ? members.elements().size() : members.fresh().size();
  }
  std::size_t operator[](std::size_t i) const { return mode == Mode::entire ? i : members.fresh()[i]; }
};

}  // namespace

double Evaluator::evaluate_task(Node& root, Mode mode, Scope& scope) {
  changed_ = 0;
  for (std::uint32_t variable = 0; variable < members_.size(); ++variable) {
    if (members_[variable]->changed()) changed_ |= language::only(variable);
  }
  const Cost cost = points_.enabled() ? estimate(shape_.root) : Cost{};
  evaluate(shape_.root, root, mode, scope);
  return mode == Mode::entire ? cost.entire : cost.partial;
}

Evaluator::Cost Evaluator::estimate(const Formula& formula) {
  Cost cost;
  if (formula.is_quantifier()) {
    const Members& members = *members_[formula.variable];
    const auto all = static_cast<double>(members.elements().size()),
               fresh = static_cast<double>(members.fresh().size());
    const Cost body = estimate(formula.parts.front());
    cost = {all * body.entire, fresh * body.entire + (all - fresh) * body.partial};
  } else if (formula.kind != Formula::Kind::leaf) {
    cost = {0, 0};
    for (const Formula& part : formula.parts) {
      const Cost own = estimate(part);
      cost = {cost.entire + own.entire, cost.partial + own.partial};
    }
  }
  return costs_[formula.number] = cost;
}

bool Evaluator::evaluate(const Formula& formula, Node& node, Mode mode, Scope& scope) const {
  if (mode == Mode::partial && !affected(formula)) return false;  // Figure 6 (1), Figures 12 to 14
  const bool before = node.truth;
  if (formula.kind == Formula::Kind::leaf) {
    node.truth = formula.decides(scope) == formula.deciding;
  } else if (formula.is_innermost()) {
    evaluate_innermost(formula, node, affected(formula.parts.front()) ? Mode::entire : mode, scope);
  } else if (formula.is_quantifier()) {
    evaluate_quantifier(formula, node, mode, scope);
  } else {
    evaluate_connective(formula, node, mode, scope);
  }
  const bool turned = mode == Mode::entire || node.truth != before;
  node.links_stale = turned || (node.links_stale && formula.kind != Formula::Kind::exists);
  return turned || (!node.truth && node.links_stale);
}

void Evaluator::evaluate_connective(const Formula& formula, Node& node, Mode mode, Scope& scope) const {
  node.children.resize(formula.parts.size());
  bool decided = false;
  for (std::size_t i = 0; i < formula.parts.size(); ++i) {
    node.links_stale |= evaluate(formula.parts[i], node.children[i], mode, scope);
    decided |= node.children[i].truth == formula.deciding;
  }
  node.truth = decided == formula.deciding;
}

void Evaluator::evaluate_quantifier(const Formula& formula, Node& node, Mode mode, Scope& scope) const {
  const Members& members = *members_[formula.variable];
  const Formula& body = formula.parts.front();
  std::vector<Node>& branches = node.children;
  const auto decides = [&](const Node& branch) { return branch.truth == formula.deciding ? 1 : 0; };

  Tally tally{mode == Mode::entire ? 0 : node.deciding_branches};
  if (mode == Mode::partial) {
    for (const std::uint32_t position : members.d_set()) {  // Figure 6 (3)
      tally.deciding -= decides(branches[position]);
      tally.links_stale |= !branches[position].truth;
      std::swap(branches[position], branches.back());
      branches.pop_back();
    }
  }
  const std::size_t counted = mode == Mode::entire ? 0 : branches.size();
  branches.resize(members.elements().size());

  const auto evaluate_branch = [&](std::size_t position, Mode branch_mode, Scope& own_scope, Tally& own) {
    own_scope.cancellation.count();
    Node& branch = branches[position];
    const bool was_false = position < counted && !branch.truth;
    own.deciding -= position < counted ? decides(branch) : 0;
    own_scope.bound[formula.variable] = members.elements()[position];
    own.links_stale |= evaluate(body, branch, branch_mode, own_scope) && (was_false || !branch.truth);
    own.deciding += decides(branch);
  };
  // Figure 8. Entire for ASet and USet, cases (2), (3) and (5); partial for the rest if the body is affected, (4) and
  // (5).
  const FreshBranches fresh{members, mode};
  const auto eval_entire = [&](std::size_t begin, std::size_t end, Scope& own_scope, Tally& own) {
    for (std::size_t i = begin; i < end; ++i) evaluate_branch(fresh[i], Mode::entire, own_scope, own);
  };
  const auto eval_partial = [&](std::size_t begin, std::size_t end, Scope& own_scope, Tally& own) {
    for (std::size_t position = begin; position < end; ++position) {
      if (!members.is_fresh(position)) evaluate_branch(position, Mode::partial, own_scope, own);
    }
  };
  const Load entire{fresh.size(), costs_[body.number].entire};
  const Load partial{mode == Mode::partial && affected(body) ? counted : 0, costs_[body.number].partial};
  if (points_.worth_forking(entire, partial)) {
    scope.cancellation.poll();  // a piece may be too short to reach a poll of its own
    std::mutex mutex;
    const auto apart = [&](const auto& eval) {
      return [&](std::size_t begin, std::size_t end) {
        Scope own_scope = scope;
        Tally own;
        eval(begin, end, own_scope, own);
        const std::scoped_lock lock{mutex};
        tally = {tally.deciding + own.deciding, tally.links_stale || own.links_stale};
      };
    };
    points_.fork(entire, apart(eval_entire), partial, apart(eval_partial));
  } else {
    eval_entire(0, entire.branches, scope, tally);
    eval_partial(0, partial.branches, scope, tally);
  }
  node.deciding_branches = static_cast<std::uint32_t>(tally.deciding);
  node.links_stale |= tally.links_stale;
  node.truth = (tally.deciding > 0) == formula.deciding;
}

void Evaluator::evaluate_innermost(const Formula& formula, Node& node, Mode mode, Scope& scope) const {
  const Members& members = *members_[formula.variable];
  if (mode == Mode::entire) {
    node.deciding.clear();
  } else if (!node.deciding.empty() && members.lost_any()) {
    node.links_stale |= std::erase_if(node.deciding, [&](const auto* element) { return members.lost(element); }) > 0;
  }
  const std::size_t kept = node.deciding.size();
  const FreshBranches fresh{members, mode};
  const expr::Test& decides = formula.parts.front().decides;
  const auto eval_entire = [&](std::size_t begin, std::size_t end, Scope& own_scope, auto& deciding) {
    own_scope.cancellation.count(end - begin);
    for (std::size_t i = begin; i < end; ++i) {
      const base::Element* element = own_scope.bound[formula.variable] = members.elements()[fresh[i]];
      if (decides(own_scope)) deciding.push_back(element);
    }
  };
  if (const Load load{fresh.size(), 1}; points_.worth_forking(load)) {
    scope.cancellation.poll();  // a piece may be too short to reach a poll of its own
    std::mutex mutex;
    points_.fork(load, [&](std::size_t begin, std::size_t end) {
      Scope own_scope = scope;
      std::vector<const base::Element*> own;
      eval_entire(begin, end, own_scope, own);
      const std::scoped_lock lock{mutex};
      node.deciding.insert(node.deciding.end(), own.begin(), own.end());
    });
  } else {
    eval_entire(0, load.branches, scope, node.deciding);
  }
  node.links_stale |= node.deciding.size() != kept;
  node.truth = node.deciding.empty() != formula.deciding;
}

}  // namespace infuse::paper
