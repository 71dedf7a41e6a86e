#include "language/equivalence.hpp"

namespace infuse::language {
namespace {

/// It puts names in place of the numbers of fields, predicates and contexts.
Expr by_names(Expr expr, std::span<const Variable> variables, const Program& program) {
  const auto context = [&]() -> const ContextInfo& { return program.context_infos[variables[expr.variable].context]; };
  if (expr.op == Op::field) expr.text = field_at(*context().record, expr.index).name;
  if (expr.op == Op::call) expr.text = program.predicates[expr.index].name;
  if (expr.op == Op::field || expr.op == Op::call) expr.index = 0;
  if (expr.is_quantifier() || expr.op == Op::aggregate) expr.text = context().name;
  for (Expr& operand : expr.operands) operand = by_names(std::move(operand), variables, program);
  return expr;
}

template <typename Info>
bool agree(std::string_view name, std::vector<Info> Program::*infos, const Program& a, const Program& b,
           const auto& essence) {
  const auto number = [&](const Program& program) {
    return static_cast<std::uint32_t>(std::ranges::find(program.*infos, name, &Info::name) - (program.*infos).begin());
  };
  return number(a) < (a.*infos).size() && number(b) < (b.*infos).size() &&
         essence(number(a), a) == essence(number(b), b);
}

}  // namespace

bool is_same_context(std::string_view name, const Program& a, const Program& b) {
  return agree(name, &Program::context_infos, a, b, [](std::uint32_t number, const Program& program) {
    const ContextInfo& info = program.context_infos[number];
    Window window = program.contexts[number].window;
    std::vector<std::string> per;
    for (const std::uint32_t field : std::exchange(window.per, {})) per.push_back(field_at(*info.record, field).name);
    const Variable own{.context = number};
    return std::tuple{info.record->name, info.managed, window, per,
                      by_names(program.contexts[number].where, {&own, 1}, program)};
  });
}

bool is_same_constraint(std::string_view name, const Program& a, const Program& b) {
  return agree(name, &Program::constraint_infos, a, b, [](std::uint32_t number, const Program& program) {
    return by_names(program.constraints[number].formula, program.constraints[number].variables, program);
  });
}

bool has_same_keys(std::string_view alarm, const Program& a, const Program& b) {
  return agree(alarm, &Program::alarm_infos, a, b, [](std::uint32_t number, const Program& program) {
    const Alarm& own = program.alarms[number];
    std::vector<Expr> key = own.key;
    for (Expr& term : key) term = by_names(std::move(term), own.variables, program);
    return std::tuple{program.alarm_infos[number].constraint, key, own.by_field ? program.alarms_by : ""};
  });
}

}  // namespace infuse::language
