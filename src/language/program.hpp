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
  bool momentary = false;          ///< For its own step alone: this is what a variable over a record type ranges over.

  auto operator<=>(const Window&) const = default;
};

struct Context {
  Expr where;  ///< Over variable 0.
  Window window;
};

struct Variable {
  std::string name;
  std::uint32_t context = 0;
  bool aggregated = false;

  bool operator==(const Variable&) const = default;
};

/// The last record of each key, for `previous`.
struct Memory {
  std::vector<std::uint32_t> per;  ///< Fields.
  std::optional<Duration> within;

  bool operator==(const Memory&) const = default;
};

struct ComputedField {
  Expr term;                 ///< Variable 0 is the record, and those after it are what its memories hold.
  std::size_t memories = 0;  ///< How many of those this field and the ones above it need.
};

/// How a record type's computed fields come about.
struct Computation {
  std::vector<ComputedField> fields;  ///< Beside RecordInfo::computed.
  std::vector<Memory> memories;
};

struct Constraint {
  Expr formula;
  std::vector<Variable> variables;  ///< In the order of their quantifiers, and then those of aggregates.
};

/// A rule file with its names resolved, its types checked and its calls inlined.
struct Program {
  std::vector<RecordInfo> records;
  std::vector<Computation> computations;  ///< Beside `records`.
  std::size_t declared_contexts = 0;      ///< The momentary ones come after them.
  std::vector<ContextInfo> context_infos;
  std::vector<Context> contexts;  ///< Beside `context_infos`.
  std::vector<ConstraintInfo> constraint_infos;
  std::vector<Constraint> constraints;  ///< Beside `constraint_infos`.
  std::vector<PredicateInfo> predicates;
};

/// The field that holds a record's time: its first of that type.
std::optional<std::uint32_t> time_field(const RecordInfo& record);

/// An element has the given fields, and then the computed ones.
inline std::size_t field_count(const RecordInfo& record) { return record.fields.size() + record.computed.size(); }
inline const FieldInfo& field_at(const RecordInfo& record, std::size_t index) {
  return index < record.fields.size() ? record.fields[index] : record.computed[index - record.fields.size()];
}

/// Gives a constant term as one constant, or nothing if it is missing.
using Evaluate = std::optional<Expr> (*)(const Expr& term);

/// Throws LoadError with every fault in the text. `settings` override its constants, the later ones last.
Program load(syntax::Report& report, std::span<const NamedValue> settings, Evaluate evaluate);

/// The expression as a rule file would spell it.
std::string spelling(const Expr& expr, const Program& program, const Constraint& constraint);

}  // namespace infuse::language
