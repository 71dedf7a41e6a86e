#include "paper/tree_engine.hpp"

#include <algorithm>
#include <boost/iterator/function_output_iterator.hpp>
#include <utility>

namespace infuse::paper {
namespace {

using plan::Formula;

/// Notes the truth value of one element's branch in every node of its quantifier.
struct BranchSurvey {
  std::uint32_t variable;
  std::uint32_t position;
  const base::Element* element;
  Branches found{false, false};

  void visit(const Formula& formula, const Node& node) {
    if ((formula.quantifiers & language::only(variable)) == 0) return;
    if (formula.is_quantifier() && formula.variable == variable) {
      const bool truth = formula.is_innermost() ? (std::ranges::count(node.deciding, element) > 0) == formula.deciding
                                                : node.children[position].truth;
      (truth ? found.some_true : found.some_false) = true;
      return;
    }
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      visit(formula.parts[formula.is_quantifier() ? 0 : i], node.children[i]);
    }
  }
};

}  // namespace

TreeEngine::TreeEngine(const plan::Shape& shape, std::uint32_t constraint, Technique technique,
                       const ops::ExecutionContext& execution)
    : shape_(shape),
      constraint_(constraint),
      reuses_tree_(technique.reuses_tree),
      members_(gather_members()),
      points_(technique.workers),
      arranger_(shape_, technique.schedule, *this),
      evaluator_(shape_, members_, points_),
      generator_(members_, points_, execution.max_violations, {constraint}),
      cancellation_(execution.cancellation),
      scope_{{&execution.externs, nullptr, this, execution.clock}, execution.cancellation} {}

// Forked branches call this side by side, so it changes nothing.
Value TreeEngine::value(std::uint32_t aggregate, expr::Scope& scope, std::string* room) {
  const auto& [variable, where, scan] = shape_.aggregates[aggregate];
  base::CancellationPoll{cancellation_}.poll();
  std::vector<const base::Element*> passing;
  for (const base::Element* element : members_[variable]->elements()) {
    scope.bound[scan.variable()] = element;
    if (where(scope)) passing.push_back(element);
  }
  return scan.over(passing, scope, room);
}

std::vector<const Members*> TreeEngine::gather_members() {
  std::vector<const Members*> by_variable;
  for (const plan::Quantifier& quantifier : shape_.quantifiers) {
    const auto known = std::ranges::find(contexts_, quantifier.context, &Members::context);
    by_variable.push_back(known != contexts_.end() ? &*known : &contexts_.emplace_back(quantifier.context));
  }
  return by_variable;
}

void TreeEngine::check(std::span<const window::Delta>& deltas, std::vector<ops::LinkEvent>& events,
                       std::size_t enough) {
  while (!built_ || (!deltas.empty() && events.size() < enough)) {
    std::size_t size = 0;
    std::uint32_t last_step = 0;
    if (!built_ && (deltas.empty() || deltas.front().step != 0)) {
      arranger_.try_append({});
      ++steps_;
    }
    for (std::span<const window::Delta> step; size < deltas.size(); size += step.size(), ++steps_) {
      step = first_step(deltas.subspan(size));
      if (!arranger_.try_append(step)) break;
      last_step = step.front().step;
    }
    check_task(deltas.first(size), last_step, events);
    deltas = deltas.subspan(size);
    arranger_.restart();
    ++tasks_;
  }
}

void TreeEngine::check_task(std::span<const window::Delta> task, std::uint32_t last_step,
                            std::vector<ops::LinkEvent>& events) {
  for (Members& members : contexts_) members.decompose(task);
  evaluate();
  if (root_.truth ? !standing_.empty() : root_.links_stale) report(last_step, events);
}

void TreeEngine::evaluate() {
  const Mode mode = std::exchange(built_, true) && reuses_tree_ ? Mode::partial : Mode::entire;
  if (!shape_.calls_externs || !points_.enabled()) {
    evaluator_.evaluate_task(root_, mode, scope_);
    return;
  }
  const auto start = std::chrono::steady_clock::now();
  const double tests = evaluator_.evaluate_task(root_, mode, scope_);
  points_.observe(tests, std::chrono::steady_clock::now() - start);
}

void TreeEngine::report(std::uint32_t step, std::vector<ops::LinkEvent>& events) {
  std::vector<ops::Link> now;
  if (!root_.truth) {
    generator_.generate(shape_.root, root_);
    now = root_.links;
    if (now.empty()) now.emplace_back();  // false with no links is one violation that binds nothing
    std::ranges::sort(now, ops::comes_before);
  }
  const auto as_events = [&](bool raised) {
    return boost::make_function_output_iterator(
        [&, raised](const ops::Link& link) { events.push_back(event_of(step, raised, link)); });
  };
  std::set_difference(standing_.begin(), standing_.end(), now.begin(), now.end(), as_events(false), ops::comes_before);
  std::set_difference(now.begin(), now.end(), standing_.begin(), standing_.end(), as_events(true), ops::comes_before);
  standing_ = std::move(now);
}

void TreeEngine::standing(std::uint32_t, std::vector<ops::LinkEvent>& events) {
  for (const ops::Link& link : standing_) events.push_back(event_of(0, true, link));
}

ops::LinkEvent TreeEngine::event_of(std::uint32_t step, bool raised, const ops::Link& link) const {
  if (!raised || shape_.readings.empty()) return {step, constraint_, raised, link};
  expr::Scope scope = scope_.fresh();
  language::Variables bound = 0;
  for (const auto& [variable, element] : link) {
    scope.bound[variable] = element;
    bound |= language::only(variable);
  }
  reason::Readings readings;
  for (const auto& [needed, term] : shape_.readings)
    readings.values.push_back((needed & ~bound) == 0 ? std::optional<base::OwnedValue>{term(scope)} : std::nullopt);
  return {step, constraint_, raised, link, std::make_shared<const reason::Readings>(std::move(readings))};
}

bool TreeEngine::was_present(std::uint32_t variable, const window::Delta& removal) const {
  return members_[variable]->position(removal.element).has_value();
}

Branches TreeEngine::branches(std::uint32_t variable, const window::Delta& removal) const {
  BranchSurvey survey{variable, *members_[variable]->position(removal.element), removal.element};
  survey.visit(shape_.root, root_);
  return survey.found;
}

}  // namespace infuse::paper
