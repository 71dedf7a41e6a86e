#pragma once

#include <map>
#include <optional>
#include <vector>

#include "language/names.hpp"
#include "language/program.hpp"

namespace infuse::language {

struct Parameter {
  std::string name;
  const RecordInfo* record = nullptr;  ///< Null for a value.
  Type type = Type::integer;
};

/// A predicate or a function whose declaration is sound.
struct Callable {
  std::vector<Parameter> parameters;
  bool is_function = false;
  std::optional<Expr> body;     ///< Each parameter is the variable of its own number. An extern predicate has none.
  std::uint32_t predicate = 0;  ///< Its place in Program::predicates.
};

/// What formulas can name.
struct Symbols {
  Program& program;
  Evaluate evaluate;
  Names records{"record type"};
  Names contexts{"context"};
  Names callable_names{"predicate or function"};
  Names constant_names{"constant"};
  std::vector<Names> fields;  ///< There is one for each record type.
  std::vector<std::optional<Callable>> callables;
  std::vector<std::optional<Expr>> constants;

  /// By record type and by whether it looks ahead, once a variable has ranged over it.
  std::map<std::pair<std::size_t, bool>, std::uint32_t> momentary_contexts;

  /// The hidden field of each series term, by record type.
  std::map<std::pair<std::size_t, Expr>, std::uint32_t> series_fields;
  std::map<std::pair<std::size_t, std::string>, std::size_t> hidden_names;  ///< It counts the uses of each name.

  /// The variables of aggregates, and of the quantifiers in predicates. They are numbered on from `max_variables` until
  /// they have a constraint, so that inlining captures none.
  std::vector<Variable> unplaced;

  std::size_t program_size = 0;

  [[nodiscard]] const Names& fields_of(const RecordInfo& record) const { return fields[program.type_of(record)]; }

  /// What a variable over a record type ranges over. It holds each record for one step.
  std::uint32_t momentary_context(std::size_t type, bool looks_ahead);

  /// Returns the field's index. A snapshot and a reload know the field by its name.
  std::uint32_t add_hidden_field(std::size_t type, std::string name, Type value_type, Expr term);
};

}  // namespace infuse::language
