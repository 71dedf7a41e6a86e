#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "language/expr.hpp"

namespace infuse::language {

/// An operator or a built-in function.
struct Builtin {
  std::string_view name;
  Op op;
  std::size_t arity;
  std::string_view takes;  ///< In words, for a diagnostic.

  [[nodiscard]] bool is_function() const { return name.front() >= 'a' && name != "in"; }
  [[nodiscard]] bool is_test() const { return op >= Op::equal; }
};

std::span<const Builtin> builtins();
const Builtin* find_builtin(Op op);

/// The type of `op` over operands of these types, or nothing if it has no meaning there.
std::optional<Type> result_type(Op op, std::span<const Type> operands);

}  // namespace infuse::language
