#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/element.hpp"
#include "language/expr.hpp"

namespace infuse::expr {

class Externs;
struct Clock;
struct Scope;

/// Answers the `exists` blocks of a plan, which takes the operator's indexes.
class Blocks {
 public:
  /// The block's outer variables are bound in `scope`, from 0.
  virtual bool holds(std::uint32_t block, Scope& scope) = 0;

 protected:
  ~Blocks() = default;
};

/// Answers the aggregates of a plan, likewise.
class Aggregates {
 public:
  /// A text is put in `room`, which only an aggregate of texts needs.
  virtual Value value(std::uint32_t aggregate, Scope& scope, std::string* room) = 0;

 protected:
  ~Aggregates() = default;
};

/// The paper's variable assignment α, and the rest of what a test needs.
struct Scope {
  Externs* externs = nullptr;
  Blocks* blocks = nullptr;
  Aggregates* aggregates = nullptr;
  Clock* clock = nullptr;  ///< Only a formula that reads `now` needs one.
  std::array<const base::Element*, language::max_variables> bound;

  /// It gives a scope with nothing bound, and spends no time on clearing it.
  [[nodiscard]] Scope fresh() const {
    Scope scope;
    scope.externs = externs;
    scope.blocks = blocks;
    scope.aggregates = aggregates;
    scope.clock = clock;
    return scope;
  }
};

/// Those that a block or a summary reads.
class OuterVariables {
 public:
  explicit OuterVariables(const language::Expr& subquery) {
    for (const language::Expr& operand : subquery.operands) variables_.push_back(operand.variable);
  }

  /// It gives a scope in which only these are bound, numbered from 0.
  [[nodiscard]] Scope from(const Scope& outer) const {
    Scope inner = outer.fresh();
    for (std::size_t i = 0; i < variables_.size(); ++i) inner.bound[i] = outer.bound[variables_[i]];
    return inner;
  }

 private:
  std::vector<std::uint32_t> variables_;
};

}  // namespace infuse::expr
