#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <infuse/rules.hpp>

#include "language/expr.hpp"
#include "syntax/report.hpp"

namespace infuse::language {

/// When a fed context holds a record.
struct Window {
  Duration after{0};
  std::optional<Duration> keep;
  std::optional<std::size_t> last;
  std::vector<std::uint32_t> per;  ///< Fields.

  auto operator<=>(const Window&) const = default;
};

struct Context {
  Expr where;  ///< Over variable 0.
  Window window;
};

struct Variable {
  std::string name;
  std::uint32_t context = 0;
};

struct Constraint {
  Expr formula;
  std::vector<Variable> variables;  ///< In the order of their quantifiers.
};

/// A rule file with its names resolved, its types checked and its predicates inlined.
struct Program {
  std::vector<RecordInfo> records;
  std::vector<ContextInfo> context_infos;
  std::vector<Context> contexts;  ///< Beside `context_infos`.
  std::vector<ConstraintInfo> constraint_infos;
  std::vector<Constraint> constraints;  ///< Beside `constraint_infos`.
  std::vector<PredicateInfo> predicates;
};

/// The field that holds a record's time: its first of that type.
std::optional<std::uint32_t> time_field(const RecordInfo& record);

/// Throws LoadError with every fault in the text.
Program load(syntax::Report& report);

/// The expression as a rule file would spell it.
std::string spelling(const Expr& expr, const Program& program, const Constraint& constraint);

}  // namespace infuse::language
