#pragma once

#include <concepts>
#include <memory>
#include <span>

#include "expr/scope.hpp"

namespace infuse::expr {

/// A compiled formula, which says whether it is definitely true: a test of a missing value is not, and neither is its
/// negation. In negation normal form that is all of three-valued logic. To ask whether a formula is definitely false,
/// compile its negation.
///
/// One closure gives both ways to ask: of one binding, and of many elements in a loop with no call and no branch.
class Test {
 public:
  Test() = default;

  template <std::predicate<const Scope&> Function>
  Test(Function function)
    requires(!std::same_as<Function, Test>)
      : code_(std::make_shared<const Closure<Function>>(std::move(function))) {}

  bool operator()(const Scope& scope) const { return code_->holds(scope); }

  /// Binds each element to variable 0, copies those that pass to `passing`, and returns them.
  std::span<base::Element*> select(std::span<base::Element* const> elements, base::Element** passing,
                                   Scope& scope) const {
    return {passing, code_->select(elements, passing, scope)};
  }

 private:
  struct Code {
    virtual ~Code() = default;
    [[nodiscard]] virtual bool holds(const Scope& scope) const = 0;
    virtual base::Element** select(std::span<base::Element* const> elements, base::Element** passing,
                                   Scope& scope) const = 0;
  };

  template <typename Function>
  struct Closure final : Code {
    explicit Closure(Function given) : function(std::move(given)) {}

    [[nodiscard]] bool holds(const Scope& scope) const override { return function(scope); }

    base::Element** select(std::span<base::Element* const> elements, base::Element** passing,
                           Scope& scope) const override {
      for (base::Element* element : elements) {
        scope.bound[0] = *passing = element;
        passing += function(scope) ? 1 : 0;
      }
      return passing;
    }

    Function function;
  };

  std::shared_ptr<const Code> code_;
};

/// The formula has no quantifier, but it may have blocks and summaries.
Test compile_test(const language::Expr& formula);

}  // namespace infuse::expr
