// Runs the chosen method, and says what to try when the machine is too large for it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "adapt/methods/methods.hpp"
#include "adapt/output/spelling.hpp"
#include "adapt/symbolic/environment.hpp"
#include "adapt/symbolic/loops.hpp"
#include "adapt/time_budget.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {
namespace {

constexpr std::array<std::string_view, 5> method_names{"enumerative", "global", "local", "reachable", "running"};
constexpr std::array<std::string_view, 14> kind_names{"nondeterminism",
                                                      "dead_rule",
                                                      "dead_state",
                                                      "unreachable_state",
                                                      "race",
                                                      "cycle",
                                                      "assumption_violation",
                                                      "invariant_violation",
                                                      "hold_hazard",
                                                      "activation_hazard",
                                                      "priority_inversion_hazard",
                                                      "always_violation",
                                                      "unrecoverable",
                                                      "hazard"};

/// Still a `bad_alloc` to those who catch one, and it says what happened without allocating.
struct OutOfMemory : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override { return "memory ran out while verifying the machine"; }
};

bool is_from_start(Method method) { return method == Method::reachable || method == Method::running; }

std::string_view advice_after(Method method, const Model& model) {
  if (method == Method::global) return "use method 'local', which finds the same, or raise the budget";
  if (method == Method::reachable) return "use method 'local', without invariants and traces, or raise the budget";
  if (method == Method::running) return "ignore the kinds of finding that you can do without, or raise the budget";
  if (can_enumerate(model)) return "use method 'enumerative', which finds the same, or raise the budget";
  return "no other method needs fewer, so raise the budget or split the machine";
}

/// Returns the warnings.
std::vector<Diagnostic> run(const Model& model, const Options& options, Findings& findings) {
  using enum Encoding::Assumptions;
  const Method method = options.method;
  if (method == Method::enumerative) {
    if (!can_enumerate(model)) {
      throw LimitError(
          fmt::format("{} variables are too many for method 'enumerative' in a machine of this size; use "
                      "method 'local', which finds the same",
                      model.variables.size()));
    }
    verify_enumerative(model, options, findings);
    if (model.assumptions.empty()) return {};
    return frozen_variables(model, Encoding{model, std::max(options.max_nodes, Options{}.max_nodes), touched});
  }
  Encoding encoding{model, options.max_nodes, is_from_start(method) ? all : touched,
                    method == Method::global ? code_bits(model) : 0};
  if (method == Method::running) return verify_running(model, options, encoding, findings);
  if (method == Method::global) verify_global(model, options, encoding, findings);
  if (method == Method::local) verify_local(model, options, encoding, findings);
  if (method == Method::reachable) verify_reachable(model, options, encoding, findings);
  return frozen_variables(model, encoding);
}

}  // namespace

std::string_view name_of(Method method) { return method_names.at(static_cast<std::size_t>(method)); }

std::string_view name_of(Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

Ignore Ignore::parse(std::string_view text) {
  const std::string_view kind = text.substr(0, text.find(':'));
  const auto* const found = std::ranges::find(kind_names, kind);
  if (found == kind_names.end()) {
    std::string hint = syntax::did_you_mean(kind, {kind_names.begin(), kind_names.end()});
    if (hint.empty()) hint = fmt::format("; the kinds are {}", fmt::join(kind_names, ", "));
    throw std::invalid_argument(fmt::format("unknown kind of finding '{}'{}", syntax::printable(kind), hint));
  }
  if (text.size() == kind.size() + 1) {
    throw std::invalid_argument(fmt::format("expected a state or a rule after '{}'", text));
  }
  return {static_cast<Kind>(found - kind_names.begin()),
          std::string{text.substr(std::min(text.size(), kind.size() + 1))}};
}

void require_booleans(const Machine& machine, std::string_view who) {
  if (!machine.needs_running()) return;
  throw std::invalid_argument(
      fmt::format("{}: {} takes no numbers, choices or properties; verify with method 'running'",
                  syntax::printable(machine.file()), who));
}

Verdict verify(const Machine& machine, const Options& options) {
  if (options.method != Method::running) require_booleans(machine, fmt::format("method '{}'", name_of(options.method)));
  const TimeBudget budget{options};
  const Model& model = model_of(machine);
  Findings findings{model, options.ignore};
  try {
    std::vector<Diagnostic> warnings = run(model, options, findings);
    return {std::move(findings).sorted(), std::move(warnings)};
  } catch (const CycleOutOfNodes& search) {
    const bool can_switch = !is_from_start(options.method) && can_enumerate(model);
    throw LimitError(fmt::format(
        "the search for a cycle through {} needs more than the budget of {} diagram nodes; {}, or raise the budget",
        model.rule_of(search.transition).name, options.max_nodes,
        can_switch                          ? "use method 'enumerative', which finds the same"
        : options.method == Method::running ? "ignore the kind 'cycle'"
                                            : "ignore the kind 'cycle', whose rules all show as races too"));
  } catch (const OutOfNodes&) {
    throw LimitError(fmt::format("method '{}' needs more than the budget of {} diagram nodes; {}",
                                 name_of(options.method), options.max_nodes, advice_after(options.method, model)));
  } catch (const OutOfTime& late) {
    throw LimitError(
        fmt::format("method '{}' was still {} at the time limit of {}; raise the limit, or split the machine",
                    name_of(options.method), late.task, spelt(*options.max_time)));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory{};
  }
}

}  // namespace infuse::adapt
