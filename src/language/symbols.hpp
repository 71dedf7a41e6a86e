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

  /// By record type, once a variable has ranged over it.
  std::map<std::uint32_t, std::uint32_t> momentary_contexts;

  /// Those of aggregates. They are numbered on from `max_variables` until their constraint is whole, so that inlining
  /// captures none.
  std::vector<Variable> aggregated;

  std::size_t program_size = 0;

  [[nodiscard]] const Names& fields_of(const RecordInfo& record) const {
    return fields[static_cast<std::size_t>(&record - program.records.data())];
  }
};

}  // namespace infuse::language
