#include "plan/time_uses.hpp"

#include <map>

#include "base/values.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

/// Finds a test that holds whenever records come in order of time, and can fail otherwise.
class DisorderTests {
 public:
  /// Says what the variables of an expression stand for.
  struct Scope {
    const language::Constraint* constraint = nullptr;
    std::size_t type = 0;  ///< Without a constraint, the expression is over the newest record of this type.
  };

  explicit DisorderTests(const language::Program& program) : program_(program) {}

  bool is_in(const Expr& formula, Scope scope) {
    if (formula.op == Op::forall || formula.is_connective())
      return std::ranges::any_of(formula.operands, [&](const Expr& part) { return is_in(part, scope); });
    if (formula.op == Op::is_true) {
      const auto [term, own_scope] = expanded(formula.operands.front(), scope);
      if (term->op != Op::truth) return false;
      return is_in(formula.negated ? negation(term->operands.front()) : term->operands.front(), own_scope);
    }
    if (!formula.is_ordering()) return false;
    const Expr& high = formula.operands[is_at_most(formula.op) ? 1 : 0];
    const Expr& low = formula.operands[is_at_most(formula.op) ? 0 : 1];
    if (low.op == Op::constant) return role_of(high, scope) == Role::elapsed && base::number(low.value()) <= 0;
    return role_of(high, scope) == Role::own_time && role_of(low, scope) == Role::earlier_time;
  }

 private:
  enum class Role : std::uint8_t {
    none,
    own_time,      ///< The time of the record that is being pushed.
    earlier_time,  ///< The time of a record that came before it.
    elapsed,       ///< The difference of those two, in any unit.
  };

  [[nodiscard]] std::size_t type_of(const Expr& field, Scope scope) const {
    return scope.constraint ? program_.type_of(scope.constraint->variables[field.variable].context) : scope.type;
  }

  /// A computed field gives way to its term.
  [[nodiscard]] std::pair<const Expr*, Scope> expanded(const Expr& term, Scope scope) const {
    if (term.op != Op::field) return {&term, scope};
    const std::size_t type = type_of(term, scope);
    const std::size_t given = program_.records[type].fields.size();
    if (term.index < given) return {&term, scope};
    return expanded(program_.term_of(type, term.index), {nullptr, type});
  }

  [[nodiscard]] bool is_time_field(const Expr& term, Scope scope) const {
    return term.op == Op::field && program_.records[type_of(term, scope)].time_field() == term.index;
  }

  Role role_of(const Expr& given, Scope given_scope) {
    const auto [term, scope] = expanded(given, given_scope);
    if (!scope.constraint) {
      // Computed fields can use each other many times over, so each term is looked at once.
      if (const auto known = roles_.find(term); known != roles_.end()) return known->second;
    }
    const Role role = role_of_expanded(*term, scope);
    if (!scope.constraint && term != &given) roles_[term] = role;
    return role;
  }

  Role role_of_expanded(const Expr& term, Scope scope) {
    if (is_time_field(term, scope)) {
      const bool is_newest =
          !scope.constraint || program_.contexts[scope.constraint->variables[term.variable].context].window.momentary;
      return is_newest ? Role::own_time : Role::earlier_time;
    }
    switch (term.op) {
      case Op::previous:
      case Op::aggregate:
        return term.type == Type::time && is_time_field(term.operands[1], scope) ? Role::earlier_time : Role::none;
      case Op::subtract:
        if (role_of(term.operands[0], scope) != Role::own_time) return Role::none;
        return role_of(term.operands[1], scope) == Role::earlier_time ? Role::elapsed : Role::none;
      case Op::divide:
        if (term.operands[1].op != Op::constant || base::number(term.operands[1].value()) <= 0) return Role::none;
        return role_of(term.operands[0], scope);
      case Op::seconds:
      case Op::as_real:
      case Op::coalesce:
        return role_of(term.operands[0], scope);
      default:
        return Role::none;
    }
  }

  const language::Program& program_;
  std::map<const Expr*, Role> roles_;
};

}  // namespace

Duration longest_window(const language::Program& program) {
  std::optional<Duration> longest;
  for (const language::Context& context : program.contexts) longest = std::max(longest, context.window.keep);
  for (const std::optional<Duration>& hold : program.holds) longest = std::max(longest, hold);
  for (const language::Computation& computation : program.computations) {
    longest = std::max(longest, computation.reach());
    for (const language::Lookback& lookback : computation.lookbacks) longest = std::max(longest, lookback.within);
  }
  return longest.value_or(Duration::zero());
}

Duration longest_alarm_wait(const language::Program& program) {
  Duration longest{0};
  for (const language::Alarm& alarm : program.alarms)
    longest = std::max(longest, alarm.wait.value_or(Duration::zero()) + alarm.clear_after.value_or(Duration::zero()));
  return longest;
}

std::optional<std::uint32_t> context_outlasted_by_wait(const language::Constraint& constraint,
                                                       const language::Program& program) {
  const std::uint32_t first = constraint.variables.empty() ? 0 : constraint.variables.front().context;
  const bool looks_ahead = !constraint.variables.empty() && program.contexts[first].window.looks_ahead;
  const std::optional<Duration> own_wait =
      looks_ahead ? program.computations[program.type_of(first)].reach() : std::nullopt;

  for (const language::Variable& variable : constraint.variables) {
    const language::Window& window = program.contexts[variable.context].window;
    const std::size_t type = program.type_of(variable.context);
    const std::optional<Duration> verdict_wait = std::max(program.holds[type], program.computations[type].reach());
    if (window.keep && (window.keep <= own_wait || (window.passed && window.keep <= verdict_wait)))
      return variable.context;
  }
  return std::nullopt;
}

bool looks_for_disorder(const language::Constraint& constraint, const language::Program& program) {
  DisorderTests tests{program};
  const auto takes_only_disorder = [&](std::uint32_t variable) {
    const std::uint32_t context = constraint.variables[variable].context;
    return tests.is_in(negation(program.contexts[context].where), {nullptr, program.type_of(context)});
  };
  return tests.is_in(constraint.formula, {&constraint}) ||
         std::ranges::any_of(language::listed(links_of(constraint)), takes_only_disorder);
}

}  // namespace infuse::plan
