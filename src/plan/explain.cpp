#include "plan/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include <infuse/detail/text.hpp>

#include "base/values.hpp"
#include "plan/contexts.hpp"
#include "plan/join_plan.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

constexpr std::string_view remedy =
    "a condition that every violation meets would help, such as equal keys (a.id == b.id), a band (abs(a.x - b.x) <= "
    "5) "
    "or a distance below a constant; so would a shorter window";

class Explainer {
 public:
  Explainer(const language::Program& program, const language::Constraint& constraint, std::vector<std::string>& lines)
      : program_(program), constraint_(constraint), lines_(lines) {}

  void explain(const std::string& name, const std::vector<std::uint32_t>& shared) {
    const auto joins = plan_joins(over_shared(constraint_, shared), program_);
    if (const auto* no_join = std::get_if<NoJoin>(&joins)) {
      say("{}: infuse (the paper's runtime tree)", name);
      say("  warning: each change meets the whole window, because {}", no_join->reason);
      say("  hint: {}", remedy);
    } else {
      say("{}: indexed join", name);
      for (const JoinPlan& join : std::get<std::vector<JoinPlan>>(joins)) explain(join);
      for (const std::string& warning : scans_) say("  warning: {}", warning);
      if (!scans_.empty()) say("  hint: {}", remedy);
    }
    warn_of_expiry(constraint_.formula, 0);
  }

 private:
  template <typename... Arguments>
  void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    lines_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void explain(const JoinPlan& join) {
    for (const auto* variables : {&join.links, &join.block_variables}) {
      for (const VariablePlan& own : *variables) {
        if (own.filter != Expr{})
          say("  {} matters only if {}", name(own.variable), spelt({&own.filter, 1}, own.variable));
      }
    }
    for (const VariablePlan& link : join.links) {
      const bool mirrored = join.symmetric && &link != &join.links.front();
      const std::string how = mirrored ? "the same search serves, as the rule is symmetric" : steps(link.search, true);
      say("  when {} enters {}: {}", name(link.variable), context(link.variable), how);
    }
    for (const VariablePlan& own : join.block_variables) explain(own, join.blocks[own.block]);
  }

  void explain(const VariablePlan& own, const BlockPlan& block) {
    const bool keyed = block.upkeep == BlockPlan::Upkeep::keyed;
    if (own.variable == block.variables.front()) {
      const bool any_will_do = keyed && block.witness.stages.front().scans();
      say("  exists {}: {}", name(own.variable), any_will_do ? "any element will do" : steps(block.witness, true));
    }
    const std::string change = fmt::format("{} enters or leaves {}", name(own.variable), context(own.variable));
    if (block.upkeep == BlockPlan::Upkeep::witnessed) {
      say("  when {}: each {} keeps one witness; of those with none, {}", change, name(block.owner),
          steps(block.owners, false));
    } else if (!own.search.stages.empty()) {
      say("  when {}{}: {}", change, keyed ? " as the only one of its key" : "", steps(own.search, false));
    }
  }

  std::string steps(const SearchPlan& search, bool warn) {
    std::vector<std::string> parts;
    for (const StagePlan& stage : search.stages) {
      if (stage.scans()) {
        parts.push_back(fmt::format("scan {} for {}", context(stage.variable), name(stage.variable)));
        if (warn) scans_.insert(why_scan(stage));
        continue;
      }
      std::vector<std::string> indexes;
      indexes.reserve(stage.probes.size());
      for (const ProbePlan& probe : stage.probes) indexes.push_back(index(probe, stage.variable));
      indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
      parts.push_back(fmt::format("find {} by {}", name(stage.variable), fmt::join(indexes, " or ")));
    }
    return parts.empty() ? "test it alone" : fmt::format("{}", fmt::join(parts, ", then "));
  }

  [[nodiscard]] std::string why_scan(const StagePlan& stage) const {
    const std::string cause = stage.residual == Expr{}
                                  ? "no condition relates it to the variables before it"
                                  : "no index answers " + spelling(stage.residual, program_, constraint_);
    return fmt::format("must scan {} for {}, because {}", context(stage.variable), name(stage.variable), cause);
  }

  [[nodiscard]] std::string index(const ProbePlan& probe, std::uint32_t variable) const {
    const auto& [kind, keys, position, reach] = probe.index;
    if (kind == IndexPlan::Kind::hash) return "a hash index on " + spelt(keys, variable);
    const std::string grouping = keys.empty() ? "" : " for each " + spelt(keys, variable);
    if (kind == IndexPlan::Kind::ordered) {
      return fmt::format("an ordered index on {}{} ({})", spelt(position, variable), grouping,
                         probe.lower && probe.upper ? "a band" : "open-ended, so it may find many");
    }
    const bool planar = kind == IndexPlan::Kind::planar;
    return fmt::format("a {} grid on {}{} (within {}{})", planar ? "planar" : "great-circle", spelt(position, variable),
                       grouping, reach, planar ? "" : " m");
  }

  /// Terms over variable 0, as terms of `variable`.
  [[nodiscard]] std::string spelt(std::span<const Expr> terms, std::uint32_t variable) const {
    std::vector<std::string> parts;
    for (const Expr& term : terms) parts.push_back(spelling(swapped(term, 0, variable), program_, constraint_));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  /// An element that was covered becomes a violation when its witness expires first.
  void warn_of_expiry(const Expr& formula, language::Variables universals) {
    if (formula.op == Op::exists && window(formula.variable).keep) {
      for (std::uint32_t outer = 0; outer < constraint_.variables.size(); ++outer) {
        if ((universals & free_variables(formula) & language::only(outer)) != 0)
          compare_windows(formula.variable, outer);
      }
    }
    if (formula.op == Op::forall) universals |= language::only(formula.variable);
    for (const Expr& operand : formula.operands) warn_of_expiry(operand, universals);
  }

  void compare_windows(std::uint32_t covering, std::uint32_t covered) {
    const Duration shorter = *window(covering).keep;
    const std::optional<Duration> longer = window(covered).keep;
    if (!longer || *longer <= shorter) return;  // against a context with no duration, it is a heartbeat
    say("  warning: {0} (keep {1}) expires before {2} (keep {3}), which it must cover; a covered {4} becomes a "
        "violation "
        "when its {5} expires, unless {0} keeps at least {3}",
        context(covering), to_string(shorter), context(covered), to_string(*longer), name(covered), name(covering));
  }

  [[nodiscard]] const std::string& name(std::uint32_t variable) const { return constraint_.variables[variable].name; }
  [[nodiscard]] const std::string& context(std::uint32_t variable) const {
    return program_.context_infos[constraint_.variables[variable].context].name;
  }
  [[nodiscard]] const language::Window& window(std::uint32_t variable) const {
    return program_.contexts[constraint_.variables[variable].context].window;
  }

  const language::Program& program_;
  const language::Constraint& constraint_;
  std::vector<std::string>& lines_;
  std::set<std::string> scans_;
};

}  // namespace

std::string explain(const language::Program& program) {
  const std::vector<std::uint32_t> shared = shared_contexts(program, Steps::record);
  std::vector<std::string> lines;
  std::vector<bool> used(program.contexts.size());
  for (std::size_t number = 0; number < program.constraints.size(); ++number) {
    Explainer{program, program.constraints[number], lines}.explain(program.constraint_infos[number].name, shared);
    for (const language::Variable& variable : program.constraints[number].variables) used[variable.context] = true;
  }
  for (std::size_t number = 0; number < used.size(); ++number) {
    if (!used[number])
      lines.push_back(fmt::format("warning: no constraint uses the context {}", program.context_infos[number].name));
  }
  if (program.constraints.empty()) lines.emplace_back("warning: there are no constraints");
  std::string text;
  for (const std::string& line : lines) text += detail::printable(line) + '\n';
  return text;
}

}  // namespace infuse::plan
