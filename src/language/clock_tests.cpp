#include "language/clock_tests.hpp"

#include <algorithm>
#include <utility>

namespace infuse::language {
namespace {

/// The first `now` of a term that reads it.
const Expr* first_now(const Expr& term) {
  return term.op == Op::now ? &term : first_now(*std::ranges::find_if(term.operands, reads_now));
}

/// The one operand that reads `now`, or null if several do.
const Expr* operand_with_now(const Expr& expr) {
  if (std::ranges::count_if(expr.operands, reads_now) != 1) return nullptr;
  return &*std::ranges::find_if(expr.operands, reads_now);
}

/// Whether the term is `now`, with durations added or taken away.
bool is_shifted_now(const Expr& term) {
  if (term.op == Op::now) return true;
  const Expr* const inner = operand_with_now(term);
  return inner != nullptr && (term.op == Op::add || term.op == Op::subtract) && inner->type == Type::time &&
         is_shifted_now(*inner);
}

/// Whether the term moves one way as time passes, or turns only once, because of an `abs`.
bool moves_steadily(const Expr& term, bool may_turn) {
  if (term.op == Op::now) return true;
  const Expr* const inner = operand_with_now(term);
  if (inner == nullptr) return false;

  switch (term.op) {
    case Op::abs:
      return may_turn && moves_steadily(*inner, false);
    case Op::divide:
      return inner == &term.operands.front() && moves_steadily(*inner, may_turn);
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::negate:
    case Op::seconds:
    case Op::min:
    case Op::max:
      return moves_steadily(*inner, may_turn);
    default:
      return false;
  }
}

/// A `now` of the term that is not the time of a calendar function, or null.
const Expr* now_outside_calendars(const Expr& term) {
  if (term.op == Op::now) return &term;
  if (is_calendar(term.op) && is_shifted_now(term.operands.front())) return nullptr;
  for (const Expr& operand : term.operands) {
    if (const Expr* const found = reads_now(operand) ? now_outside_calendars(operand) : nullptr) return found;
  }
  return nullptr;
}

void gather_calendars(const Expr& expr, std::vector<const Expr*>& calendars) {
  if (is_calendar(expr.op)) {
    calendars.push_back(&expr);
    return;
  }
  for (const Expr& operand : expr.operands) {
    if (reads_now(operand)) gather_calendars(operand, calendars);
  }
}

}  // namespace

bool reads_now(const Expr& term) {
  if (term.is_formula() || term.op == Op::aggregate) return false;
  return term.op == Op::now || std::ranges::any_of(term.operands, reads_now);
}

std::vector<const Expr*> calendars_of_now(const Expr& test) {
  std::vector<const Expr*> calendars;
  gather_calendars(test, calendars);
  return calendars;
}

const Expr* mark_clock_tests(Expr& formula) {
  for (Expr& operand : formula.operands) {
    if (const Expr* const misplaced = mark_clock_tests(operand)) return misplaced;
  }
  if (formula.op == Op::aggregate && reads_now(formula.operands[1])) return first_now(formula.operands[1]);
  if (!formula.is_formula() || std::ranges::none_of(formula.operands, reads_now)) return nullptr;

  if (const Expr* const bare = now_outside_calendars(formula)) {
    const Expr* const side = operand_with_now(formula);
    if (!formula.is_comparison() || side == nullptr || !moves_steadily(*side, true)) return bare;
  }

  Expr timed{.op = Op::timed, .premise = formula.premise, .leading = formula.leading};
  timed.operands.push_back(std::move(formula));
  formula = std::move(timed);
  return nullptr;
}

}  // namespace infuse::language
