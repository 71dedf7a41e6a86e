#pragma once

#include <array>

#include "base/element.hpp"
#include "language/expr.hpp"

namespace infuse::expr {

class Externs;
struct Scope;

/// Answers the `exists` blocks of a plan, which takes the operator's indexes.
class Blocks {
 public:
  /// The block's outer variables are bound in `scope`, from 0.
  virtual bool holds(std::uint32_t block, Scope& scope) = 0;

 protected:
  ~Blocks() = default;
};

/// The paper's variable assignment α, and the rest of what a test needs.
struct Scope {
  Externs* externs = nullptr;
  Blocks* blocks = nullptr;
  std::array<const base::Element*, language::max_variables> bound;

  /// With nothing bound, and no time spent on clearing.
  [[nodiscard]] Scope fresh() const {
    Scope scope;
    scope.externs = externs;
    scope.blocks = blocks;
    return scope;
  }
};

}  // namespace infuse::expr
