#include "reason/reasons.hpp"

#include "expr/clock.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace infuse::reason {

using language::Expr;
using language::Op;

struct Reasons::Builder {
  const language::Constraint& constraint;
  const language::Program& program;

  Expr summarised(Expr expr, std::vector<std::uint32_t>& numbers) const {
    if (expr.op == Op::aggregate) return summary_of(expr, numbers.emplace_back(constraint.place_of(expr)));
    for (Expr& operand : expr.operands) operand = summarised(std::move(operand), numbers);
    return expr;
  }

  [[nodiscard]] Node build(const Expr& formula) const {
    Node node{formula.op, formula.premise, formula.variable,
              formula.op == Op::forall ? language::only(formula.variable) : 0};
    if (formula.op == Op::exists) {
      const language::Variable& variable = constraint.variables[formula.variable];
      const Expr& body = formula.operands.front();
      node.absence = fmt::format("there is no {} in {}{}", variable.name, program.context_infos[variable.context].name,
                                 body == Expr{} ? "" : " where " + spelling(body, program, constraint));
    } else if (formula.is_connective() || formula.op == Op::forall) {
      for (const Expr& operand : formula.operands)
        node.quantifiers |= node.parts.emplace_back(build(operand)).quantifiers;
    } else {
      node.calls = contains(formula, Op::call);
      node.reads_clock = contains(formula, Op::timed);
      node.test.emplace(untimed(formula), constraint, program,
                        [&](Expr expr) { return summarised(std::move(expr), node.aggregates); });
    }
    return node;
  }
};

class Reasons::Question final : expr::Aggregates {
 public:
  Question(expr::Scope& scope, language::Variables bound, const Readings* readings)
      : scope_(scope), bound_(bound), readings_(readings) {
    scope.aggregates = this;
    scope.clock = &clock_;
    clock_.set(readings != nullptr ? readings->now : std::nullopt);
  }

  /// Of a node that is false.
  void explain(const Node& node, std::vector<std::string>& causes) const {
    if (node.test) return causes.push_back(is_testable(node) ? node.test->why_not(scope_) : node.test->why_not());
    if (node.op == Op::exists) return causes.push_back(node.absence);
    const auto explain_those = [&](const auto& wanted) {
      const std::size_t before = causes.size();
      for (const Node& part : node.parts) {
        if (wanted(part)) explain(part, causes);
      }
      return causes.size() > before;
    };
    const auto any_part = [](const Node&) { return true; };
    if (node.op != Op::all) {
      if (!explain_those([](const Node& part) { return !part.premise; })) explain_those(any_part);
      return;
    }
    if ((node.quantifiers & bound_) != 0) {
      explain_those([this](const Node& part) { return (part.quantifiers & bound_) != 0; });
      return;
    }
    if (explain_those([this](const Node& part) { return is_false(part) == true; })) return;
    std::vector<std::string> suspects;
    for (const Node& part : node.parts) {
      if (!is_false(part).has_value()) suspects.push_back(in_words(part));
    }
    if (!suspects.empty()) causes.push_back(fmt::format("{}", fmt::join(suspects, ", or ")));
  }

  [[nodiscard]] std::string in_words(const Node& node) const {
    constexpr std::size_t most = 8;
    std::vector<std::string> causes;
    explain(node, causes);
    if (const std::size_t count = causes.size(); count > most) {
      causes.resize(most - 1);
      causes.push_back(fmt::format("and {} more", count - causes.size()));
    }
    return fmt::format("{}", fmt::join(causes, "; "));
  }

 private:
  Value value(std::uint32_t aggregate, expr::Scope&, std::string*) override {
    return readings_->values[aggregate]->get();
  }

  [[nodiscard]] bool is_testable(const Node& node) const {
    return !node.calls && (!node.reads_clock || clock_.now) &&
           std::ranges::all_of(node.aggregates, [this](std::uint32_t number) {
             return readings_ && number < readings_->values.size() && readings_->values[number];
           });
  }

  /// Nothing if that cannot be told. A false `forall` would have bound its variable.
  [[nodiscard]] std::optional<bool> is_false(const Node& node) const {
    if (node.test) return is_testable(node) ? std::optional{node.test->truth(scope_) == false} : std::nullopt;
    if (node.op == Op::exists) return std::nullopt;
    if (node.op == Op::forall) return (node.quantifiers & bound_) != 0;
    const bool deciding = node.op == Op::all;
    bool told = true;
    for (const Node& part : node.parts) {
      const std::optional<bool> own = is_false(part);
      if (own == deciding) return deciding;
      told = told && own;
    }
    return told ? std::optional{!deciding} : std::nullopt;
  }

  const expr::Scope& scope_;
  language::Variables bound_;
  const Readings* readings_;
  expr::Clock clock_;
};

Reasons::Reasons(const language::Constraint& constraint, const language::Program& program)
    : root_(Builder{constraint, program}.build(constraint.formula)) {}

std::string Reasons::of(expr::Scope& scope, language::Variables bound, const Readings* readings) const {
  if (readings && readings->wording) return *readings->wording;
  return Question{scope, bound, readings}.in_words(root_);
}

}  // namespace infuse::reason
