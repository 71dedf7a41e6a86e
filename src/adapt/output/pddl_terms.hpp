// Names and conditions in PDDL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "adapt/model.hpp"

namespace infuse::adapt::pddl {

/// PDDL ignores case, and file systems may too, so names are put in lower case. One that is then taken, or that has to
/// be cut short, gets its number after a hyphen, which no name contains. Every use adds a prefix, so that none can be
/// a reserved word or start with an underscore.
std::vector<std::string> distinct_names(const std::vector<std::string_view>& names);

/// A condition, in negation normal form. Constants are folded away, since planners differ on an empty `or`.
using Condition = std::string;
constexpr std::string_view always = "(and)";
constexpr std::string_view never = "(never)";

Condition all_of(std::vector<Condition> conditions);
Condition any_of(std::vector<Condition> conditions);

class Variables {
 public:
  explicit Variables(const Model& model);

  [[nodiscard]] const std::string& name(Id variable) const { return names_[variable]; }
  /// As a condition or as an effect.
  [[nodiscard]] std::string literal(Literal literal) const;
  /// That the formula has a value once the literals are applied.
  [[nodiscard]] Condition is(bool value, const Formula& formula, const Literals& applied = {}) const;
  /// Whether a valid assignment stays valid when the literals are applied.
  [[nodiscard]] Condition stays_valid(bool value, const Literals& applied) const;

 private:
  const Model& model_;
  std::vector<std::string> names_;
  std::vector<Ids> assumptions_of_;
};

}  // namespace infuse::adapt::pddl
