// Guards: how an index can find the elements that a variable might stand for, given the variables already bound.
//
// A guard may find too many, since every condition is still tested on what it finds, but never too few.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "language/expr.hpp"

namespace infuse::plan {

/// Guards are sought in only so many of a variable's conditions.
constexpr std::size_t max_conditions = 64;

/// The terms here are over the indexed variable, renamed to 0, so that equal indexes compare equal.
struct IndexPlan {
  enum class Kind : std::uint8_t { hash, ordered, planar, great_circle };

  Kind kind = Kind::hash;
  std::vector<language::Expr> keys;      ///< Every kind groups by these first. A hash index with none is a scan.
  std::vector<language::Expr> position;  ///< One term to order by, or the two coordinates on a grid.
  double reach = 0;                      ///< Of a grid.

  bool operator==(const IndexPlan&) const = default;
};

/// One end of a range: a sum of terms over the bound variables.
struct Limit {
  struct Addend {
    double factor;
    language::Expr term;
    bool operator==(const Addend&) const = default;
  };

  std::vector<Addend> addends;
  bool exact = false;   ///< It is one term as written. Otherwise it was rearranged, and needs slack for rounding.
  bool strict = false;  ///< The limit itself is outside the range.

  bool operator==(const Limit&) const = default;
};

/// One look into an index. The terms here are over the bound variables.
struct ProbePlan {
  IndexPlan index;
  std::vector<language::Expr> keys;
  std::vector<language::Expr> centre;
  std::optional<Limit> lower;
  std::optional<Limit> upper;
  int selectivity = 0;  ///< A guess at how much it rules out; 0 for a scan.

  bool operator==(const ProbePlan&) const = default;
};

struct Target {
  std::uint32_t variable = 0;
  language::Variables bound = 0;
  std::optional<std::uint32_t> time_field;  ///< Of the variable's record type.
};

/// Probes that together find each element for which all the conditions can hold. An `or` gives several.
std::vector<ProbePlan> derive_probes(std::span<const language::Expr> conditions, const Target& target);

/// Whether the condition equates a term of the variable with a term of the bound ones.
bool is_key(const language::Expr& condition, const Target& target);

}  // namespace infuse::plan
