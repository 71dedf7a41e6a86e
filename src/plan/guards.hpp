// Guards: how an index can find the elements that a variable might stand for, given the variables already bound.
//
// A guard may find too many, since every condition is still tested on what it finds, but never too few.
#pragma once

#include <span>
#include <vector>

#include "expr/key.hpp"

namespace infuse::plan {

/// Guards are sought in only so many of a variable's conditions.
constexpr std::size_t max_conditions = 64;

struct Target {
  std::uint32_t variable = 0;
  language::Variables bound = 0;
};

/// The elements whose key equals that of the bound variables, or whose point is near theirs. With neither, all.
struct Guard {
  expr::KeyPlan own;  ///< Its element is variable 0, so that equal indexes compare equal.
  expr::KeyPlan known;

  [[nodiscard]] bool has_grid() const { return own.metric != expr::Metric::none; }
  [[nodiscard]] bool finds_all() const { return own.terms.empty() && !has_grid(); }
  bool operator==(const Guard&) const = default;
};

/// Guards that together find each element for which all the conditions can hold. An `or` gives several.
std::vector<Guard> derive_guards(std::span<const language::Expr> conditions, const Target& target);

/// A guess at how much they rule out; 0 if nothing.
int selectivity(std::span<const Guard> guards);

/// Whether the condition equates a term of the variable with a term of the bound ones.
bool is_key(const language::Expr& condition, const Target& target);

/// Whether an R-tree finds hardly any element that fails the condition.
bool is_tight(const language::Expr& condition, std::uint32_t variable);

/// Whether a condition that relates two variables is false where they are one element, as most such conditions are.
bool fails_on_one_element(const language::Expr& condition, std::uint32_t one, std::uint32_t other);

/// Whether the conditions limit the variable on both sides, so that what passes does not grow with the window.
bool is_band(std::span<const language::Expr> conditions, std::uint32_t variable);

}  // namespace infuse::plan
