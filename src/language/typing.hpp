#pragma once

#include <optional>
#include <vector>

#include "language/builtins.hpp"
#include "language/names.hpp"
#include "language/program.hpp"

namespace infuse::language {

/// Limits on formulas once their predicates are inlined, which can double their size with each call.
constexpr std::size_t max_formula_size = 200'000;
constexpr std::size_t max_program_size = 1'000'000;

struct Parameter {
  std::string name;
  const RecordInfo* record = nullptr;  ///< Null for a value.
  Type type = Type::integer;
};

/// A predicate whose declaration is sound.
struct Predicate {
  std::vector<Parameter> parameters;
  std::optional<Expr> body;  ///< Each parameter is the variable of its own number. An extern predicate has none.
};

/// What formulas can name.
struct Symbols {
  const Program& program;
  Names records{"record type"};
  Names contexts{"context"};
  Names predicate_names{"predicate or function"};
  std::vector<Names> fields;  ///< For each record type.
  std::vector<std::optional<Predicate>> predicates;
  std::size_t program_size = 0;
};

/// Turns the syntax of one formula into an Expr. Where it gives nothing, the cause has been reported.
class Typing {
 public:
  Typing(Symbols& symbols, syntax::Report& report) : symbols_(symbols), report_(report) {}

  std::optional<Expr> where(const Node& node, const RecordInfo& record);
  std::optional<Expr> body(const Node& node, const std::vector<Parameter>& parameters);
  std::optional<Constraint> constraint(const Node& node);

 private:
  using Result = std::optional<Expr>;

  struct Local {
    std::string_view name;
    std::uint32_t variable = 0;
    const RecordInfo* record = nullptr;
    std::optional<Type> type;  // of a value; with neither, its declaration was faulty
  };

  Result whole_formula(const Node& node);
  Result formula(const Node& node);
  Result term(const Node& node);
  Result expression(const Node& node);
  Result name(const Token& token);
  Result field(const Local& owner, const Token& name);
  Result quantifier(const Node& node);
  Result connective(const Node& node);
  Result call(const Node& node);
  Result argument(const Node& node, const Parameter& parameter);
  Result builtin(const Node& node, const Builtin& function);
  std::optional<std::vector<const Node*>> operands_of(const Node& node, const Builtin& function);
  Result inlined(const Expr& body, const std::vector<Expr>& arguments, const Token& call);

  [[nodiscard]] const Local* find_local(std::string_view name) const;
  const Local* resolve_local(const Token& name);
  [[nodiscard]] const Local* as_record(const Node& node) const;
  bool grow(std::size_t size, const Token& at);
  std::nullopt_t error(const Token& at, std::string message);

  Symbols& symbols_;
  syntax::Report& report_;
  std::vector<Local> locals_;
  std::vector<Variable> variables_;
  const char* quantifier_ban_ = nullptr;
  bool bare_fields_ = false;
  std::size_t size_ = 0;
};

}  // namespace infuse::language
