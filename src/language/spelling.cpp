#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/values.hpp"
#include "language/builtins.hpp"
#include "language/program.hpp"

namespace infuse::language {
namespace {

/// Higher binds tighter.
int precedence(const Expr& expr) {
  if (expr.op == Op::timed) return precedence(expr.operands.front());
  if (expr.is_quantifier()) return 0;
  if (expr.is_connective()) return expr.op == Op::any ? 1 : 2;
  if (expr.is_comparison() || expr.op == Op::one_of) return 3;
  if (expr.op == Op::add || expr.op == Op::subtract) return 4;
  return expr.op >= Op::multiply && expr.op <= Op::remainder ? 5 : 6;
}

struct Speller {
  const Program& program;
  const Constraint& constraint;
  bool shows_calls = false;
  const RecordInfo* bare_record = nullptr;  ///< If it is given, every variable is this record, and has no name.

  [[nodiscard]] bool is_call(const Expr& expr) const {
    return shows_calls && !expr.called.empty() && !expr.is_formula();
  }

  [[nodiscard]] std::string spell(const Expr& expr) const { return (expr.negated ? "not " : "") + positive(expr); }

  [[nodiscard]] std::string joined(std::span<const Expr> parts, std::string_view separator, int outer = -1) const {
    std::vector<std::string> spelt;
    for (const Expr& part : parts) {
      const bool loose = !is_call(part) && (spelt.empty() ? precedence(part) < outer : precedence(part) <= outer);
      spelt.push_back(loose ? fmt::format("({})", spell(part)) : spell(part));
    }
    return fmt::format("{}", fmt::join(spelt, separator));
  }

  [[nodiscard]] std::string aggregate(const Expr& expr) const {
    const Variable& variable = constraint.variables[expr.variable];
    const Expr &where = expr.operands[0], &term = expr.operands[1];
    return fmt::format("{}({} in {}{}{}{})", aggregates()[expr.index].name, variable.name,
                       program.context_infos[variable.context].name, where == Expr{} ? "" : " where " + spell(where),
                       term == constant(true) && expr.kind() == Aggregate::count ? "" : ": " + spell(term),
                       expr.kind() == Aggregate::quantile ? fmt::format(", {}", expr.real) : "");
  }

  [[nodiscard]] std::string series_term(const Expr& expr) const {
    const std::string argument = spell(expr.operands.front());
    const std::string length = expr.op == Op::over_last ? std::to_string(expr.whole) : to_string(Duration{expr.whole});
    if (const SeriesFunction* const function = find_series_function(expr.op)) {
      if (function->window.empty()) return fmt::format("{}({})", function->name, argument);
      return fmt::format("{}({} {} {})", function->name, argument, function->window, length);
    }

    const char* const window = expr.op == Op::around ? "around" : expr.op == Op::over ? "over" : "over last";
    return fmt::format("{}({} {} {}{})", aggregates()[expr.index].name, argument, window, length,
                       expr.kind() == Aggregate::quantile ? fmt::format(", {}", expr.real) : "");
  }

  /// A hidden field is spelt as the term that it stands for.
  [[nodiscard]] std::string field(const Expr& expr) const {
    const RecordInfo& record =
        bare_record ? *bare_record : *program.context_infos[constraint.variables[expr.variable].context].record;
    if (expr.index >= first_hidden(record))
      return spell(swapped(program.term_of(program.type_of(record), expr.index), 0, expr.variable));

    const std::string& name = field_at(record, expr.index).name;
    return bare_record ? name : fmt::format("{}.{}", constraint.variables[expr.variable].name, name);
  }

  [[nodiscard]] std::string positive(const Expr& expr) const {
    const std::span<const Expr> parts = expr.operands;
    if (is_call(expr)) return expr.called;
    if (expr.op == Op::constant)
      return expr.type == Type::time ? fmt::format(R"(time("{}"))", to_string(expr.value())) : to_string(expr.value());
    if (expr.op == Op::aggregate) return aggregate(expr);
    if (is_series(expr.op)) return series_term(expr);
    if (expr.is_quantifier()) {
      const Variable& variable = constraint.variables[expr.variable];
      const ContextInfo& context = program.context_infos[variable.context];
      return fmt::format("{} {} in {}: {}", expr.op == Op::forall ? "forall" : "exists", variable.name, context.name,
                         spell(parts[0]));
    }
    switch (expr.op) {
      case Op::all:
        return parts.empty() ? "true" : joined(parts, " and ", precedence(expr));
      case Op::any:
        return parts.empty() ? "false" : joined(parts, " or ", precedence(expr));
      case Op::as_real:
        return joined(parts, "", precedence(expr));
      case Op::field:
        return field(expr);
      case Op::record:
        return bare_record ? "this" : constraint.variables[expr.variable].name;
      case Op::now:
        return "now";
      case Op::is_true:
      case Op::truth:
      case Op::timed:
        return spell(parts[0]);
      case Op::negate:
        return "-" + joined(parts, "", precedence(expr));
      case Op::call:
        return fmt::format("{}({})", program.predicates[expr.index].name, joined(parts, ", "));
      case Op::one_of:
        return fmt::format("{} in [{}]", spell(parts[0]), parts.size() > 7 ? "..." : joined(parts.subspan(1), ", "));
      case Op::inside:
        return fmt::format("inside({}, [...])", joined(parts.first(2), ", "));
      default:
        const Builtin& builtin = *find_builtin(expr.op);
        if (builtin.is_function()) return fmt::format("{}({})", builtin.name, joined(parts, ", "));
        return joined(parts, fmt::format(" {} ", builtin.name), precedence(expr));
    }
  }
};

}  // namespace

std::string spelling(const Expr& expr, const Program& program, const Constraint& constraint) {
  return Speller{program, constraint}.spell(expr);
}

std::string bare_spelling(const Expr& expr, const Program& program, const RecordInfo& record) {
  return Speller{program, {}, false, &record}.spell(expr);
}

std::string own_spelling(const Expr& expr, const Program& program, const Constraint& constraint) {
  return Speller{program, constraint, true}.spell(expr);
}

}  // namespace infuse::language
