#include "reason/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace infuse::reason {
namespace {

using language::Expr;
using language::Op;

constexpr std::size_t max_operands = 2, max_sources = 32;

/// To six digits, unless that would hide how it differs from the other.
std::string shown(Value value, Value other = {}) {
  if (!base::is_real(value)) return to_string(value);
  const auto brief = [](Value number) { return fmt::format("{:.6g}", base::number(number)); };
  const bool blurs = std::abs(base::number(value)) >= 1e6 || (!other.missing() && brief(value) == brief(other));
  return blurs ? to_string(value) : brief(value);
}

/// How the left side stands to the right, where `op` has failed.
std::string_view relation(Op op, std::partial_ordering order, Type type) {
  if (op == Op::equal) return "not";
  if (op == Op::unequal) return "the same as";
  const bool in_time = type == Type::time || type == Type::text;
  if (order == 0)
    return op == Op::less ? (in_time ? "not before" : "not below") : (in_time ? "not after" : "not above");
  return order > 0 ? (in_time ? "after" : "above") : (in_time ? "before" : "below");
}

void for_each_source(const Expr& term, const auto& visit) {
  if (term.op == Op::record || is_constant(term)) return;
  if (term.op != Op::aggregate && term.op != Op::choice && term.op != Op::coalesce) {
    for (const Expr& operand : term.operands) for_each_source(operand, visit);
  }
  if (!term.is_formula()) visit(term);
}

}  // namespace

WordedTest::WordedTest(const Expr& test, const language::Constraint& constraint, const language::Program& program,
                       const Summarise& summarise)
    : op_(test.op),
      negated_(test.negated),
      spelt_(own_spelling(test.negated ? negation(test) : test, program, constraint)),
      holds_(expr::compile_test(summarise(test))),
      fails_(expr::compile_test(summarise(negation(test)))) {
  const auto part = [&](const Expr& term) {
    return Part{own_spelling(term, program, constraint), expr::Term{summarise(term)}, term.type};
  };
  for (const Expr& operand : test.operands) {
    if (operands_.size() < max_operands && operand.op != Op::record) operands_.push_back(part(operand));
  }
  if (test.is_comparison() && !operands_.empty() && operands_.front().term.is_constant()) {
    std::swap(operands_[0], operands_[1]);
    op_ = mirrored(op_);
  }
  for_each_source(test, [&](const Expr& term) {
    if (sources_.size() < max_sources) sources_.push_back(part(term));
  });
}

std::optional<bool> WordedTest::truth(const expr::Scope& scope) const {
  return holds_(scope) ? std::optional{true} : fails_(scope) ? std::optional{false} : std::nullopt;
}

std::string WordedTest::why_not() const { return fmt::format("{} is {}", spelt_, negated_); }

std::string WordedTest::why_not(const expr::Scope& scope) const {
  if (!fails_(scope)) {
    const auto missing =
        std::ranges::find_if(sources_, [&](const Part& source) { return source.value(scope).missing(); });
    if (missing == sources_.end()) return spelt_ + " is unknown";
    return fmt::format("{} is missing, and a test of a missing value decides nothing", missing->spelt);
  }
  if (op_ == Op::missing) return fmt::format("{} is {}", operands_[0].spelt, shown(operands_[0].value(scope)));
  if (Expr{.op = op_}.is_comparison() && !operands_.empty()) return why_not_compared(scope);
  std::vector<std::string> values;
  for (const Part& operand : operands_) {
    if (op_ != Op::is_true && !operand.term.is_constant())
      values.push_back(fmt::format("{} is {}", operand.spelt, shown(operand.value(scope))));
  }
  return values.empty() ? why_not() : fmt::format("{}, so {}", fmt::join(values, " and "), why_not());
}

std::string WordedTest::why_not_compared(const expr::Scope& scope) const {
  const Part &left = operands_[0], &right = operands_[1];
  const auto exact = [&](const Part& side) {
    return side.type == Type::duration ? side.term(scope) : side.value(scope);
  };
  const std::partial_ordering order = base::compare(exact(left), exact(right));
  const Value own = left.value(scope), other = right.value(scope);
  const std::string start = fmt::format("{} is {}", left.spelt, shown(own, other));
  if (right.term.is_constant())
    return op_ == Op::unequal ? start
                              : fmt::format("{}, {} {}", start, relation(op_, order, left.type), to_string(other));
  return fmt::format("{}, {} {}{}", start, relation(op_, order, left.type), right.spelt,
                     order == 0 ? "" : fmt::format(" ({})", shown(other, own)));
}

}  // namespace infuse::reason
