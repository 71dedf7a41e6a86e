#include "job/tally.hpp"

#include <set>

#include "plan/time_uses.hpp"
#include "runtime/core.hpp"

namespace infuse::job {
namespace {

/// An alarm that waits can never open on violations that last for one step, so it does not stand for them.
std::set<std::string_view> constraints_with_alarms(const Rules& rules) {
  const language::Program& program = detail::Access::program(rules);
  std::set<std::string_view> names;
  for (const language::Alarm& alarm : program.alarms) {
    if (!alarm.wait || !is_momentary(program.constraints[alarm.constraint], program))
      names.insert(program.constraint_infos[alarm.constraint].name);
  }
  return names;
}

}  // namespace

TooLate too_late_of(const Checker& checker) {
  const runtime::Call call{detail::Access::core(checker)};
  TooLate late = call->timeline().fed().too_late();
  if (late.records > 0) late.enough_reorder += call->timeline().reorder();
  return late;
}

void Tally::note_reload(const Summary& before, const Rules& old_rules, const Rules& new_rules) {
  const std::set<std::string_view> alarmed = constraints_with_alarms(old_rules);
  for (const ConstraintStats& own : before.stats.constraints) {
    if (std::ranges::count(new_rules.constraints(), own.name, &ConstraintInfo::name) > 0) continue;
    if (!alarmed.contains(own.name)) violations_of_removed_ += own.raised;
    std::erase_if(earlier_.constraints, [&](const ConstraintStats& earlier) { return earlier.name == own.name; });
  }
}

Stats Tally::of_this_run(Stats stats) const {
  for (const auto count : {&Stats::records, &Stats::steps, &Stats::late, &Stats::missed_contexts, &Stats::refused,
                           &Stats::predicate_errors, &Stats::dropped, &Stats::withdrawn})
    stats.*count -= earlier_.*count;
  std::map<std::string_view, const ConstraintStats*> earlier;
  for (const ConstraintStats& own : earlier_.constraints) earlier[own.name] = &own;
  for (ConstraintStats& own : stats.constraints) {
    const auto known = earlier.find(own.name);
    if (known == earlier.end()) continue;
    for (const auto count : {&ConstraintStats::raised, &ConstraintStats::cleared, &ConstraintStats::steps,
                             &ConstraintStats::tasks, &ConstraintStats::unknown, &ConstraintStats::dropped})
      own.*count -= std::min(own.*count, known->second->*count);
  }
  return stats;
}

Summary Tally::summary(const Checker& checker, bool has_ended) const {
  Summary all{.stats = of_this_run(checker.stats()),
              .violations = violations_of_removed_,
              .alarms = alarms_,
              .refused_values = refused_values_,
              .too_late = too_late_of(checker)};
  all.is_empty = all.stats.records == loaded_;

  const runtime::Call call{detail::Access::core(checker)};
  const language::Program& program = detail::Access::program(call->rules());
  const std::set<std::string_view> alarmed = constraints_with_alarms(call->rules());
  for (std::size_t number = 0; number < program.constraints.size(); ++number) {
    const ConstraintStats& own = all.stats.constraints[number];
    if (!alarmed.contains(own.name)) all.violations += own.raised;
    if (was_reordered_ && own.raised == 0 && plan::looks_for_disorder(program.constraints[number], program))
      all.hidden_by_sorting.push_back(own.name);
    if (const std::optional<std::uint32_t> context =
            plan::context_outlasted_by_wait(program.constraints[number], program))
      all.outlasted.push_back({own.name, program.context_infos[*context].name});
  }
  all.undecided = call->coverage().undecided(call->rules().constraints());
  all.unfilled = call->unfilled();
  all.suspects = call->timeline().suspects();
  all.kept = call->timeline().waiting() + all.stats.held;
  if (has_ended) {
    all.pending = call->timeline().awaited();
    for (const Alarm& alarm : call->delivery().alarms().waiting()) {
      const std::string& constraint = alarm.info().constraint;
      if (std::ranges::count(all.waiting, constraint) == 0) all.waiting.push_back(constraint);
    }
  }
  return all;
}

}  // namespace infuse::job
