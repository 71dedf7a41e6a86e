#pragma once

#include <optional>
#include <vector>

#include "language/builtins.hpp"
#include "language/symbols.hpp"

namespace infuse::language {

/// No window can hold more records than this, so a larger count means the same. It then fits a `size_t` of 32 bits.
constexpr std::int64_t capped_count(std::int64_t count) { return std::min<std::int64_t>(count, PTRDIFF_MAX); }

/// Limits on formulas once their calls are inlined, which can double their size with each call.
constexpr std::size_t max_formula_size = 200'000;
constexpr std::size_t max_program_size = 1'000'000;

/// Turns the syntax of one formula or term into an Expr. Where it gives nothing, the cause has been reported.
class Typing {
 public:
  using Result = std::optional<Expr>;

  Typing(Symbols& symbols, syntax::Report& report) : symbols_(symbols), report_(report) {}

  Result where(const Node& node, const RecordInfo& record);
  Result body(const Node& node, const Callable& callable);
  std::optional<Constraint> constraint(const Node& node);

  /// The constraint of one test. It fills in `Test::takes_missing`.
  std::optional<Constraint> test(const Node& node, std::size_t type, Test test);

  /// It types the record's field with this index, and adds the lookbacks that it needs.
  Result computed_field(const Node& node, const RecordInfo& record, std::uint32_t index,
                        std::vector<Lookback>& lookbacks);

  // These work the value out. `what` is the place that needs it, as in "a time zone".
  Result constant_term(const Node& node, std::string_view what);
  Result constant_of(Type type, const Node& node, std::string_view what);

  std::optional<Alarm> alarm(const AlarmClauses& clauses, const std::optional<Node>& message, std::uint32_t constraint);

  /// A duration that counts from the record's time.
  std::optional<Duration> age(const Node& node, const RecordInfo& record, std::string_view what);

 private:
  struct Local {
    std::string_view name;
    std::uint32_t variable = 0;
    const RecordInfo* record = nullptr;
    std::optional<Type> type;  // of a value; with neither, its declaration was faulty
  };

  /// Checks every item, even after a fault, so that all the faults are reported together.
  static std::optional<std::vector<Expr>> check_each(std::size_t count, const auto& check) {
    std::vector<Expr> results;
    for (std::size_t i = 0; i < count; ++i) {
      if (Result result = check(i)) results.push_back(std::move(*result));
    }
    return results.size() == count ? std::optional{std::move(results)} : std::nullopt;
  }

  // These are in typing.cpp.
  void enter_record(const RecordInfo& record, std::string_view place);
  std::optional<Duration> span(const Node& node, std::string_view what);
  Result within_height(Result checked, const Token& at);
  Result completed(Result checked, const Token& at);
  std::optional<Constraint> constraint_of(Result formula, const Token& at);
  Result formula(const Node& node);
  Result term(const Node& node);
  Result expression(const Node& node);
  Result name(const Token& token);
  Result field(const Local& owner, const Token& name);
  Result quantifier(const Node& node);
  Result connective(const Node& node);
  Result chain(const Node& node);
  std::optional<std::uint32_t> add_variable(Variable variable, const Token& at);
  Variable bind(const Node& binder, std::uint32_t variable);
  std::optional<std::uint32_t> range(const Token& name);
  [[nodiscard]] const Local* find_local(std::string_view name) const;
  const Local* resolve_local(const Token& name);
  [[nodiscard]] const Local* as_record(const Node& node) const;
  bool grow(std::size_t size, const Token& at);
  std::nullopt_t error(const Token& at, std::string message);

  // These are in typing_calls.cpp.
  Result call(const Node& node);
  Result unknown_call(const Node& node);
  Result declared_call(const Node& node, const Callable& callable);
  Result argument(const Node& node, const Parameter& parameter, bool widens);
  Result inlined(const Expr& body, const std::vector<Expr>& arguments, const Token& call);
  bool place_quantifiers(Expr& formula, std::vector<std::string>& enclosing, const Token& call);
  Result builtin(const Node& node, const Builtin& function);
  std::optional<std::vector<const Node*>> operands_of(const Node& node, const Builtin& function);
  Result applied(const Node& node, const Builtin& function, std::vector<Expr> operands);
  Result choice(const Node& node, const Builtin& function);
  Result time_literal(const Node& node);
  Result zone(const Node& node);
  Result pattern(const Node& node);

  // These are in typing_history.cpp.
  Result aggregate(const Node& node);
  Result aggregate_parts(const Node& node, const AggregateInfo& info);
  Result share(const Node* given, const Token& call, const AggregateInfo& info);
  bool number_aggregates(Expr& expr, const Token& at);
  bool number_aggregates(Expr& expr, std::vector<std::pair<std::uint32_t, std::uint32_t>>& enclosing);
  Result previous(const Node& node);
  std::optional<Lookback> lookback(const Node& node);
  bool reads_only_earlier_fields(const Expr& expr, const Token& at);

  // These are in typing_series.cpp.
  Result series_function(const Node& node, const SeriesFunction& function);
  Result series_aggregate(const Node& node, const AggregateInfo& info);
  Result series_argument(const Node& node);
  std::optional<std::int64_t> window_length(const Node& clause);
  bool hide_series_terms(Expr& expr);
  std::optional<std::uint32_t> subject_of(const Expr& series_term);
  bool may_look_ahead(const Expr& series_term, std::uint32_t variable);

  // These are in typing_alarms.cpp.
  void enter_constraint(const Constraint& constraint, Alarm& alarm);
  Result alarm_term(const Node& node);
  bool read_message(const Node& node, std::vector<Alarm::Piece>& pieces);

  Symbols& symbols_;
  syntax::Report& report_;
  std::vector<Local> locals_;
  std::vector<Variable> variables_;
  std::size_t size_ = 0;

  // What the place allows. A ban names the place.
  std::string_view quantifier_ban_;
  std::string_view aggregate_ban_;
  bool bare_fields_ = false;
  bool is_body_ = false;  // It is that of a predicate or a function.
  bool is_constraint_ = false;
  std::optional<std::uint32_t> checked_field_;  // In a test and in its alarm, `value` stands for this field.

  // It is set while a computed field is typed.
  std::vector<Lookback>* lookbacks_ = nullptr;
  std::uint32_t own_field_ = 0;
};

}  // namespace infuse::language
