#include "diagnose/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/contradictions.hpp"

#include "syntax/text.hpp"

namespace infuse::diagnose {
namespace {

using language::Constraint;
using language::Expr;
using language::Op;
using language::Program;
using Warning = std::optional<std::string>;

constexpr std::ptrdiff_t budget_of_constraint = 10'000, budget_of_proofs = 2'000'000;

/// What a constraint asks of each binding of the `forall`s that it starts with, where its premises hold.
struct Demand {
  explicit Demand(const Expr& constraint) : formula(constraint) {
    for (;;) {
      if (formula.op == Op::forall) {
        variables |= language::only(formula.variable);
      } else if (formula.op == Op::any &&
                 std::erase_if(formula.operands, [](const Expr& side) { return side.premise; }) > 0) {
        has_premise = true;
        if (formula.operands.size() != 1) return;
      } else {
        return;
      }
      formula = Expr{std::move(formula.operands.front())};
    }
  }

  Expr formula;
  language::Variables variables = 0;
  bool has_premise = false;
};

bool equates_one_field(const Expr& test) {
  const std::vector<Expr>& sides = test.operands;
  return test.op == Op::equal && sides[0].op == Op::field && sides[1].op == Op::field &&
         sides[0].variable != sides[1].variable && sides[0].index == sides[1].index;
}

Warning and_for_implies(const Demand& demand, const Constraint& constraint, const Program& program) {
  const std::vector<Expr>& parts = demand.formula.operands;
  if (demand.has_premise || demand.formula.op != Op::all || parts.empty() || !equates_one_field(parts.front()) ||
      std::ranges::all_of(parts, equates_one_field))
    return std::nullopt;
  const auto context = [&](std::size_t side) {
    return constraint.variables[parts.front().operands[side].variable].context;
  };
  if (program.context_infos[context(0)].record != program.context_infos[context(1)].record) return std::nullopt;
  const language::Window& window = program.contexts[context(0)].window;
  if (context(0) == context(1) && (window.momentary || (window.last == 1 && window.per.empty()))) return std::nullopt;
  return fmt::format(
      "will always fire where {}; to compare only those that agree, write '{} implies ...' in place of 'and'",
      spelling(negation(parts.front()), program, constraint), spelling(parts.front(), program, constraint));
}

Warning of_record_types(const Demand& demand, const Constraint& constraint, const Program& program) {
  const auto is_pushed = [&](const language::Variable& variable) {
    return program.contexts[variable.context].window.momentary;
  };
  const auto type_of = [&](const language::Variable& variable) { return program.context_infos[variable.context].name; };
  constexpr std::string_view remedy = "a record type has only the record being pushed; name a context that keeps some";
  if (demand.formula.op == Op::exists && is_pushed(constraint.variables[demand.formula.variable]) &&
      !is_momentary(constraint, program))
    return fmt::format("will always fire while no {} is being pushed: {}",
                       type_of(constraint.variables[demand.formula.variable]), remedy);
  for (const language::Variable& variable : constraint.variables) {
    if (variable.aggregated && is_pushed(variable))
      return fmt::format("has an aggregate over {}, and {}", type_of(variable), remedy);
  }
  if (constraint.variables.size() == 1 && is_pushed(constraint.variables.front()) && constraint.reads_clock()) {
    return "reads 'now' only as each record comes, so it cannot notice a silence; for that, range over a context such "
           "as 'keep last 1 per sensor'";
  }
  return std::nullopt;
}

Warning of_constraint(const Constraint& constraint, const Program& program, std::ptrdiff_t& budget) {
  if (const Warning cause = contradiction_in(negation(constraint.formula), 0, constraint, program, budget))
    return "can never fire: " + *cause;
  const Demand demand{constraint.formula};
  if (demand.formula == Expr{.op = Op::any}) return std::nullopt;  // `false` is how one forbids a record
  if (const Warning cause = contradiction_in(demand.formula, demand.variables, constraint, program, budget))
    return fmt::format("will always fire{}: {}", demand.has_premise ? " where its premise holds" : "", *cause);
  if (Warning warning = of_record_types(demand, constraint, program)) return warning;
  return and_for_implies(demand, constraint, program);
}

/// Whether the term is missing whenever the previous record's field is.
bool needs_previous(const Expr& term, std::size_t field) {
  const auto needs = [field](const Expr& operand) { return needs_previous(operand, field); };
  if (term.op == Op::field) return term.variable > 0 && term.index == field;
  return !term.is_formula() && term.op != Op::choice && term.op != Op::coalesce &&
         std::ranges::any_of(term.operands, needs);
}

Warning of_alarm(const language::Alarm& alarm, const Program& program) {
  if (alarm.wait && is_resolved_at_once(program.constraints[alarm.constraint], program))
    return "can never fire, as it has 'for': its constraint is resolved at once, so no violation outlasts its instant; "
           "use 'clear after' alone";
  if (!is_momentary(program.constraints[alarm.constraint], program)) return std::nullopt;
  constexpr std::string_view cause = "its constraint ranges over a record type, so each violation lasts for one step";
  if (alarm.wait && program.constraints[alarm.constraint].test)
    return "can never fire, as it has 'for': a test judges each value once; put the wait into the test, as in "
           "'held(value > 30) < 10min'";
  if (alarm.wait)
    return fmt::format("can never fire, as it has 'for': {}; range over a context such as 'keep last 1 per sensor'",
                       cause);
  if (!alarm.clear_after && !alarm.closes_at_good_record)
    return fmt::format("opens once for each record: {}; add 'clear after 1min'", cause);
  return std::nullopt;
}

Warning of_victims(const language::Resolution& resolution, const Program& program) {
  using Policy = language::Resolution::Policy;
  if (resolution.policy == Policy::manual) return std::nullopt;
  if (resolution.victims == 0)
    return "can never drop a record: a violation binds only the variables of a 'forall' with no 'exists' above it";
  if (resolution.policy != Policy::worst) return std::nullopt;
  const ContextInfo* pushed = nullptr;
  for (const std::uint32_t variable : language::listed(resolution.victims)) {
    const std::uint32_t context = program.constraints[resolution.constraint].variables[variable].context;
    if (program.context_infos[context].managed) continue;
    if (program.holds[program.type_of(context)]) return std::nullopt;
    pushed = &program.context_infos[context];
  }
  if (!pushed) return "can never drop a record: 'worst' chooses among pushed records, and these are all managed";
  return fmt::format(
      "has 'worst' with no 'hold', so no record waits for evidence, and the newest is always dropped; add "
      "one such as 'hold {} 5s'",
      pushed->record->name);
}

Warning of_lockout(const language::Resolution& resolution, const Program& program) {
  const std::vector<language::Variable>& variables = program.constraints[resolution.constraint].variables;
  for (const language::Variable& variable : variables) {
    const language::Window& window = program.contexts[variable.context].window;
    const auto feeds_it = [&](std::uint32_t victim) {
      return program.type_of(variables[victim].context) == program.type_of(variable.context);
    };
    if (window.passed && !window.keep && std::ranges::any_of(language::listed(resolution.victims), feeds_it))
      return fmt::format(
          "compares with {}, which is 'passed' and never expires, so a real jump can lock a sensor out "
          "for good; give it a duration, such as 'keep 1min'",
          program.context_infos[variable.context].name);
  }
  return std::nullopt;
}

Warning of_context(std::uint32_t context, const Program& program) {
  const language::Window& window = program.contexts[context].window;
  const std::optional<Duration> hold = program.holds[program.type_of(context)];
  const std::optional<Duration> reach = program.computations[program.type_of(context)].reach();
  if (window.passed && reach > hold && reach > Duration::zero()) {
    return fmt::format("{}, since a 'passed' context waits for every test, and one of them looks {} ahead",
                       window.keep && window.keep <= reach ? "stays empty" : "lags behind", to_string(*reach));
  }
  if (!window.passed || !window.keep || !hold || *hold < *window.keep) return std::nullopt;
  return fmt::format("stays empty: its 'keep {}' counts from a record's time, and is over before the 'hold' of {} is",
                     to_string(*window.keep), to_string(*hold));
}

}  // namespace

std::vector<std::string> warnings(const Program& program) {
  std::vector<std::string> all;
  const auto add = [&all](std::string_view kind, const std::string& name, const Warning& warning) {
    if (warning) all.push_back(syntax::printable(fmt::format("{} {} {}", kind, name, *warning)));
  };
  for (std::size_t type = 0; type < program.records.size(); ++type) {
    const RecordInfo& record = program.records[type];
    for (std::size_t place = 0; place < record.computed.size(); ++place) {
      if (!needs_previous(program.computations[type].fields[place].term, record.fields.size() + place)) continue;
      add("field", record.computed[place].name,
          "is always missing, as it needs its own previous value; start it with 'coalesce(previous(...), 0)'");
    }
  }
  std::ptrdiff_t left = budget_of_proofs;
  for (std::size_t number = 0; number < program.constraints.size() && left > 0; ++number) {
    std::ptrdiff_t budget = budget_of_constraint;
    add("constraint", program.constraint_infos[number].name,
        of_constraint(program.constraints[number], program, budget));
    left -= budget_of_constraint - budget;
  }
  for (std::size_t number = 0; number < program.alarms.size(); ++number)
    add("alarm", program.alarm_infos[number].name, of_alarm(program.alarms[number], program));
  for (const language::Resolution& resolution : program.resolutions) {
    for (const Warning& warning : {of_victims(resolution, program), of_lockout(resolution, program)})
      add("resolve", program.constraint_infos[resolution.constraint].name, warning);
  }
  for (std::uint32_t context = 0; context < program.declared_contexts; ++context)
    add("context", program.context_infos[context].name, of_context(context, program));
  return all;
}

}  // namespace infuse::diagnose
