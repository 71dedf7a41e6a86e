#include "runtime/constraints.hpp"

#include <algorithm>

#include "ops/join_engine.hpp"
#include "paper/tree_engine.hpp"
#include "plan/contexts.hpp"
#include "runtime/predicates.hpp"

namespace infuse::detail {
namespace {

/// Fewer changes than this are checked on the calling thread, since waking another takes longer.
constexpr std::size_t changes_worth_sharing = 256;

bool forks(Engine engine) { return engine != Engine::ecc && engine != Engine::pcc; }
bool reuses_tree(Engine engine) { return engine != Engine::ecc && engine != Engine::con_c; }

Schedule schedule_of(const Options& options) {
  return options.schedule.value_or(forks(options.engine) && reuses_tree(options.engine) ? Schedule::arranged
                                                                                        : Schedule::immediate);
}

}  // namespace

Constraints::Constraints(const Rules& rules, const Options& options, const std::vector<std::uint32_t>& shared,
                         std::span<const Predicate> definitions, store::StepLog& log)
    : rules_(rules),
      program_(Access::program(rules)),

      workers_(forks(options.engine) ? options.threads : 1) {
  for (std::size_t number = 0; number < program_.constraints.size(); ++number) {
    externs_.emplace_back(definitions);
    add_engines(plan::over_shared(program_.constraints[number], shared), options, log);
    stats_.push_back({program_.constraint_infos[number].name});
  }
}

void Constraints::add_engines(const language::Constraint& constraint, const Options& options, store::StepLog& log) {
  std::vector<std::uint32_t> contexts(constraint.variables.size());
  std::ranges::transform(constraint.variables, contexts.begin(), &language::Variable::context);
  const auto add = [&](std::unique_ptr<base::ConstraintEngine> engine) {
    units_.push_back({externs_.size() - 1, std::move(engine)});
    log.add_reader(contexts);
  };
  if (options.engine == Engine::automatic) {
    const auto planned = plan::plan_joins(constraint, program_);
    if (const auto* joins = std::get_if<std::vector<plan::JoinPlan>>(&planned)) {
      for (const plan::JoinPlan& join : *joins) add(std::make_unique<ops::JoinEngine>(join, externs_.back()));
      return;
    }
  }
  const paper::Technique technique{reuses_tree(options.engine), &workers_, schedule_of(options)};
  add(std::make_unique<paper::TreeEngine>(constraint, technique, externs_.back()));
}

void Constraints::run_engines(store::Part& part, const std::function<void()>& meanwhile) {
  std::vector<std::uint32_t>& concerned = part.concerned;
  const auto run = [&](std::uint32_t number) {
    Unit& unit = units_[number];
    unit.work = unit.engine->check(part.inboxes[number].changes, unit.events);
  };
  if (!workers_.concurrent() || part.filed < changes_worth_sharing) {
    for (const std::uint32_t number : concerned) run(number);
    if (meanwhile) meanwhile();
    return;
  }
  // The slowest start first, so that the threads finish together.
  std::ranges::sort(concerned, std::greater{}, [this](std::uint32_t number) { return units_[number].last_took; });
  const auto timed_run = [&](std::size_t i) {
    const auto start = std::chrono::steady_clock::now();
    run(concerned[i]);
    units_[concerned[i]].last_took = std::chrono::steady_clock::now() - start;
  };
  workers_.for_each(concerned.size(), timed_run, meanwhile);
}

void Constraints::check(store::Part& part, Outcome& outcome, const std::function<void()>& meanwhile) {
  run_engines(part, meanwhile);
  std::vector<std::size_t> failed;
  for (const std::uint32_t number : part.concerned) {
    const Unit& unit = units_[number];
    stats_[unit.constraint].steps += unit.work.steps;
    stats_[unit.constraint].tasks += unit.work.tasks;
    for (const base::LinkEvent& event : unit.events) found_.push_back({unit.constraint, &event});
    if (externs_[unit.constraint].failed()) failed.push_back(unit.constraint);
  }
  std::ranges::sort(failed);
  for (const std::size_t number : failed) take_errors(externs_[number], rules_, stats_[number].name, outcome.errors);
  if (found_.empty()) return;

  std::ranges::sort(found_, [](const Found& a, const Found& b) {
    const auto head = [](const Found& found) {
      return std::tuple{found.event->step, found.constraint, found.event->raised};
    };
    return head(a) != head(b) ? head(a) < head(b) : comes_before(a.event->link, b.event->link);
  });
  for (const auto& [constraint, event] : found_) {
    ++(event->raised ? stats_[constraint].raised : stats_[constraint].cleared);
    outcome.events.push_back({event->raised ? Event::Kind::raised : Event::Kind::cleared,
                              part.earlier_steps + event->step + 1, store::unless_unset(part.instants[event->step]),
                              violation(constraint, event->link)});
  }
  found_.clear();
  for (const std::uint32_t number : part.concerned) units_[number].events.clear();
}

void Constraints::append_standing(std::size_t constraint, std::vector<Violation>& violations) const {
  std::vector<base::Link> links;
  for (const Unit& unit : std::ranges::equal_range(units_, constraint, {}, &Unit::constraint))
    unit.engine->standing(links);
  std::ranges::sort(links, base::comes_before);
  for (const base::Link& link : links) violations.push_back(violation(constraint, link));
}

Violation Constraints::violation(std::size_t constraint, const base::Link& link) const {
  std::vector<Binding> bindings;
  bindings.reserve(link.size());
  for (const auto& [number, element] : link) {
    const language::Variable& variable = program_.constraints[constraint].variables[number];
    bindings.push_back(
        {variable.name, program_.context_infos[variable.context].name, Access::make<Record>(*element, rules_)});
  }
  return Access::make<Violation>(rules_, program_.constraint_infos[constraint], std::move(bindings));
}

}  // namespace infuse::detail
