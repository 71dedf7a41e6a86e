#include "language/expr.hpp"

#include <algorithm>
#include <compare>
#include <set>
#include <tuple>

#include "base/values.hpp"

namespace infuse::language {
namespace {

std::partial_ordering order(const Expr& a, const Expr& b) {
  const auto head = [](const Expr& e) {
    return std::tie(e.op, e.type, e.negated, e.variable, e.index, e.whole, e.real, e.text);
  };
  if (const std::partial_ordering heads = head(a) <=> head(b); heads != 0) return heads;
  return std::lexicographical_compare_three_way(a.operands.begin(), a.operands.end(), b.operands.begin(),
                                                b.operands.end(), order);
}

/// The comparison, connective or quantifier that is the negation of this one.
std::optional<Op> opposite(Op op) {
  constexpr std::pair<Op, Op> pairs[]{{Op::equal, Op::unequal},
                                      {Op::less, Op::greater_equal},
                                      {Op::greater, Op::less_equal},
                                      {Op::all, Op::any},
                                      {Op::forall, Op::exists}};
  for (const auto& [one, other] : pairs) {
    if (op == one || op == other) return op == one ? other : one;
  }
  return std::nullopt;
}

void mark_as_premise(Expr& formula) {
  formula.premise = true;
  if (formula.is_connective()) std::ranges::for_each(formula.operands, mark_as_premise);
}

void gather_aggregates(const Expr& expr, std::set<Expr>& aggregates) {
  if (expr.op == Op::aggregate) {
    aggregates.insert(expr);
    return;
  }
  for (const Expr& operand : expr.operands) gather_aggregates(operand, aggregates);
}

bool looks_further(Op op) {
  return op == Op::aggregate || op == Op::summary || op == Op::block || op == Op::call || op == Op::now ||
         is_series(op);
}

}  // namespace

std::vector<std::uint32_t> listed(Variables set) {
  std::vector<std::uint32_t> list;
  for (; set != 0; set &= set - 1) list.push_back(std::countr_zero(set));
  return list;
}

bool Expr::operator==(const Expr& other) const { return order(*this, other) == 0; }
std::partial_ordering Expr::operator<=>(const Expr& other) const { return order(*this, other); }

Value Expr::value() const {
  if (type == Type::duration) return Duration{whole};
  if (type == Type::time) return Time{Duration{whole}};
  if (type == Type::boolean) return whole != 0;
  return type == Type::text ? Value{text} : type == Type::real ? Value{real} : Value{whole};
}

Expr constant(Value value) {
  Expr expr{.op = Op::constant, .type = *value.type()};
  if (base::is_text(value)) expr.text = base::text(value);
  if (base::is_real(value)) expr.real = base::number(value);
  if (base::is_whole(value)) expr.whole = base::whole(value);
  return expr;
}

Expr operation(Op op, Type type, std::vector<Expr> operands) {
  return {.op = op, .type = type, .operands = std::move(operands)};
}

std::vector<Expr> records_of(Variables variables) {
  std::vector<Expr> records;
  for (const std::uint32_t variable : listed(variables)) records.push_back({.op = Op::record, .variable = variable});
  return records;
}

Expr summary_of(const Expr& aggregate, std::size_t number) {
  return {.op = Op::summary,
          .type = aggregate.type,
          .index = static_cast<std::uint32_t>(number),
          .operands = records_of(free_variables(aggregate))};
}

Expr connect(Op connective, std::vector<Expr> operands) {
  Expr whole{.op = connective};
  for (Expr& operand : operands) {
    if (operand.op == connective && !operand.negated) {
      std::ranges::move(operand.operands, std::back_inserter(whole.operands));
    } else {
      whole.operands.push_back(std::move(operand));
    }
  }
  if (whole.operands.size() == 1) return std::move(whole.operands.front());
  return whole;
}

std::vector<Expr> conjuncts(Expr formula) {
  if (formula.op == Op::all && !formula.negated) return std::move(formula.operands);
  return {std::move(formula)};
}

Expr negation(Expr formula) {
  if (formula.op == Op::timed) {
    formula.operands.front() = negation(std::move(formula.operands.front()));
    return formula;
  }
  if (formula.is_connective() || formula.is_quantifier()) {
    for (Expr& operand : formula.operands) operand = negation(std::move(operand));
  }
  if (const std::optional<Op> other = opposite(formula.op)) {
    formula.op = *other;
  } else {
    formula.negated = !formula.negated;
  }
  return formula;
}

Expr unless(Expr premise) {
  mark_as_premise(premise);
  return with_leading(negation(std::move(premise)), true);
}

Expr with_leading(Expr formula, bool leading) {
  formula.leading = leading;
  if (formula.is_connective()) {
    for (Expr& operand : formula.operands) operand.leading = leading;
  }
  return formula;
}

std::vector<Expr> aggregates_in(const Expr& formula) {
  std::set<Expr> aggregates;
  gather_aggregates(formula, aggregates);
  return {aggregates.begin(), aggregates.end()};
}

Op mirrored(Op comparison) {
  switch (comparison) {
    case Op::less:
      return Op::greater;
    case Op::less_equal:
      return Op::greater_equal;
    case Op::greater:
      return Op::less;
    case Op::greater_equal:
      return Op::less_equal;
    default:
      return comparison;
  }
}

Variables free_variables(const Expr& expr) {
  Variables free = expr.reads_variable() ? only(expr.variable) : 0;
  for (const Expr& operand : expr.operands) free |= free_variables(operand);
  return expr.is_quantifier() || expr.op == Op::aggregate ? free & ~only(expr.variable) : free;
}

std::size_t size_of(const Expr& expr, std::span<const std::size_t> arguments) {
  std::size_t size = expr.op == Op::parameter && !arguments.empty() ? arguments[expr.variable] : own_size(expr);
  for (const Expr& operand : expr.operands) size += size_of(operand, arguments);
  return size;
}

bool contains(const Expr& expr, Op op) {
  return expr.op == op || std::ranges::any_of(expr.operands, [op](const Expr& part) { return contains(part, op); });
}

const Expr* find_part(const Expr& expr, bool (*is_wanted)(Op)) {
  if (is_wanted(expr.op)) return &expr;
  for (const Expr& operand : expr.operands) {
    if (const Expr* const found = find_part(operand, is_wanted)) return found;
  }
  return nullptr;
}

void rename_variable(Expr& expr, std::uint32_t from, std::uint32_t to) {
  if (expr.reads_variable() && expr.variable == from) expr.variable = to;
  for (Expr& operand : expr.operands) rename_variable(operand, from, to);
}

bool is_plain(const Expr& expr) { return !looks_further(expr.op) && std::ranges::all_of(expr.operands, is_plain); }

bool is_constant(const Expr& expr) {
  return !looks_further(expr.op) && !expr.reads_variable() && expr.op != Op::parameter &&
         std::ranges::all_of(expr.operands, is_constant);
}

Expr swapped(Expr expr, std::uint32_t a, std::uint32_t b) {
  if (expr.reads_variable() && (expr.variable == a || expr.variable == b)) expr.variable ^= a ^ b;
  for (Expr& operand : expr.operands) operand = swapped(std::move(operand), a, b);
  return expr;
}

Expr renumbered(Expr expr, std::span<const std::uint32_t> order) {
  if (expr.reads_variable()) expr.variable = std::ranges::find(order, expr.variable) - order.begin();
  for (Expr& operand : expr.operands) operand = renumbered(std::move(operand), order);
  return expr;
}

Expr canonical(Expr expr) {
  std::vector<Expr>& parts = expr.operands;
  for (Expr& part : parts) part = canonical(std::move(part));
  if (expr.is_comparison() && parts[1] < parts[0]) {
    expr.op = mirrored(expr.op);
    std::swap(parts[0], parts[1]);
  } else if (expr.is_connective() || expr.op == Op::add || expr.op == Op::multiply) {
    std::sort(parts.begin(), parts.end());
  } else if (expr.op == Op::abs && parts[0].op == Op::subtract) {
    std::sort(parts[0].operands.begin(), parts[0].operands.end());
  } else if ((expr.op == Op::distance || expr.op == Op::meters) && parts[2] < parts[0]) {
    std::swap_ranges(parts.begin(), parts.begin() + 2, parts.begin() + 2);
  }
  return expr;
}

}  // namespace infuse::language
