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
  std::string_view takes;  ///< It words the arguments for a diagnostic.
  std::size_t more = 0;    ///< How many arguments it can take beyond its arity.

  [[nodiscard]] bool is_function() const { return name.front() >= 'a' && name != "in"; }
};

std::span<const Builtin> builtins();
const Builtin* find_builtin(Op op);

/// The type of `op` over operands of these types, or nothing if it has no meaning there.
std::optional<Type> result_type(Op op, std::span<const Type> operands);

/// A series term that is no aggregate.
struct SeriesFunction {
  std::string_view name;
  Op op;
  std::string_view window;  ///< This word comes before the length of its window. It is empty if there is none.
  std::string_view takes;
  std::string_view example;
};

std::span<const SeriesFunction> series_functions();
const SeriesFunction* find_series_function(std::string_view name);
const SeriesFunction* find_series_function(Op op);
std::optional<Type> series_type(Op op, Type argument);

struct AggregateInfo {
  std::string_view name;
  Aggregate kind;
  std::string_view takes;
};

/// They are indexed by kind.
std::span<const AggregateInfo> aggregates();
const AggregateInfo* find_aggregate(std::string_view name);
std::optional<Type> result_type(Aggregate kind, Type values);

}  // namespace infuse::language
