#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "expr/scope.hpp"

namespace infuse::expr {

/// The commonest term. A closure that knows it has one saves asking on every call.
struct FieldTerm {
  explicit FieldTerm(const language::Expr& expr) : variable(expr.variable), field(expr.index) {}

  std::uint32_t variable;
  std::uint32_t field;

  Value operator()(const Scope& scope) const { return scope.bound[variable]->values()[field]; }
};

/// A term, compiled once into closures. Evaluating it looks up no name.
class Term {
 public:
  explicit Term(const language::Expr& expr);

  /// Its text lasts as long as the bound elements, and until this thread next evaluates this term or a copy.
  Value operator()(const Scope& scope) const {
    if (form_ == Form::field) return field_(scope);
    return form_ == Form::constant ? constant_ : compute_(scope);
  }

  [[nodiscard]] bool is_constant() const { return form_ == Form::constant; }
  [[nodiscard]] Value constant() const { return constant_; }

 private:
  enum class Form : std::uint8_t { field, constant, computed };

  Form form_ = Form::computed;
  FieldTerm field_;
  Value constant_;
  std::function<Value(const Scope&)> compute_;
  std::shared_ptr<const std::string> text_;
};

/// A language::Evaluate.
std::optional<language::Expr> evaluated(const language::Expr& term);

inline bool has_only_fields(const language::Expr& expr) {
  return std::ranges::count(expr.operands, language::Op::field, &language::Expr::op) == std::ssize(expr.operands);
}

inline std::vector<Term> compile_terms(std::span<const language::Expr> exprs) {
  std::vector<Term> terms;
  terms.reserve(exprs.size());
  for (const language::Expr& expr : exprs) terms.emplace_back(expr);
  return terms;
}

}  // namespace infuse::expr
