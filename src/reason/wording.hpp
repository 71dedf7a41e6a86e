// One test in words, with its values: `abs(a.speed - b.speed) is 61, above 50`.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/values.hpp"
#include "expr/term.hpp"
#include "expr/test.hpp"
#include "language/program.hpp"

namespace infuse::reason {

class WordedTest {
 public:
  /// Puts summaries in place of an expression's aggregates.
  using Summarise = std::function<language::Expr(language::Expr)>;

  WordedTest(const language::Expr& test, const language::Constraint& constraint, const language::Program& program,
             const Summarise& summarise);

  /// Nothing if it is unknown.
  [[nodiscard]] std::optional<bool> truth(const expr::Scope& scope) const;

  /// Why it is false, or unknown.
  [[nodiscard]] std::string why_not(const expr::Scope& scope) const;

  /// It does the same without looking at any value.
  [[nodiscard]] std::string why_not() const;

 private:
  struct Part {
    std::string spelt;
    expr::Term term;
    Type type;

    [[nodiscard]] Value value(const expr::Scope& scope) const { return base::as_type(term(scope), type); }
  };

  [[nodiscard]] std::string why_not_compared(const expr::Scope& scope) const;

  language::Op op_;
  bool negated_;
  std::string spelt_;  // with no `not`
  expr::Test holds_;
  expr::Test fails_;
  std::vector<Part> operands_;  // the first few; of a comparison, a constant is second
  std::vector<Part> sources_;  // its fields and aggregates, and then what is made of them, for a missing value's origin
};

}  // namespace infuse::reason
