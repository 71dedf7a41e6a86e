// Series terms. Each becomes a hidden field of its record type, so that no engine needs to know of them.
#include <algorithm>
#include <bit>

#include "base/values.hpp"
#include "language/typing.hpp"
#include "syntax/characters.hpp"

namespace infuse::language {
namespace {

/// Each of them takes room in every live record.
constexpr std::size_t max_series_terms = 10'000;

std::vector<const Node*> arguments_of(const Node& call) {
  std::vector<const Node*> arguments;
  for (const Node& child : call.children) {
    if (child.kind != Node::Kind::clause) arguments.push_back(&child);
  }
  return arguments;
}

/// The clause that gives the call a window, or null.
const Node* window_of(const Node& call) {
  for (const std::string_view word : {"over", "last", "around", "within"}) {
    if (const Node* const clause = call.clause(word)) return clause;
  }
  return nullptr;
}

constexpr std::string_view misplaced_per =
    "a series term has no 'per' of its own; give the record type one, as in 'record Reading per sensor { ... }'";

bool needs_times(const Expr& term) {
  if (term.op == Op::over_last) return term.kind() == Aggregate::slope;
  return term.op != Op::before && term.op != Op::latest && term.op != Op::step && term.op != Op::run;
}

/// What keeps a term from being the argument of a series term. It is empty if nothing does.
std::string_view fault_in_argument(const Expr& argument) {
  if (contains(argument, Op::aggregate))
    return "a series term is fixed when its record comes, so it cannot hold an aggregate over a context";
  if (contains(argument, Op::now)) return "a series term goes by its record's own time, so it cannot hold 'now'";
  if (contains(argument, Op::previous)) return "a series term cannot hold 'previous'; write 'before(x)'";
  if (find_part(argument, looks_ahead))
    return "'around' and 'next' look ahead, so they cannot stand inside another series term";
  return {};
}

}  // namespace

Typing::Result Typing::series_function(const Node& node, const SeriesFunction& function) {
  if (const Node* const per = node.clause("per")) return error(per->token, std::string{misplaced_per});
  const Node* const window = window_of(node);
  const bool has_its_window = (window ? window->token.text : "") == function.window;
  if (arguments_of(node).size() != 1 || !has_its_window || node.clause(","))
    return error(node.token, fmt::format("'{}' is written as in '{}'", function.name, function.example));

  Result argument = series_argument(node.children.front());
  const std::optional<std::int64_t> length = window ? window_length(*window) : 0;
  if (!argument || !length) return std::nullopt;
  if (argument->is_formula()) argument = operation(Op::truth, Type::boolean, {std::move(*argument)});

  const std::optional<Type> type = series_type(function.op, argument->type);
  if (!type) {
    return error(node.token, fmt::format("'{}' takes {}, as in '{}', but this is {}", function.name, function.takes,
                                         function.example, base::a_name_of(argument->type)));
  }
  return Expr{.op = function.op,
              .type = *type,
              .whole = *length,
              .operands = {std::move(*argument)},
              .offset = node.token.offset};
}

Typing::Result Typing::series_aggregate(const Node& node, const AggregateInfo& info) {
  if (const Node* const per = node.clause("per")) return error(per->token, std::string{misplaced_per});
  const Node& window = *window_of(node);
  std::vector<const Node*> arguments = arguments_of(node);
  if (const Node* const last = node.clause(",")) arguments.push_back(&last->children.front());
  if (arguments_of(node).empty() || arguments.size() > 2 || window.token.text == "within") {
    return error(
        node.token,
        fmt::format("'{0}' is written as in '{0}(x over 1h{1})', '{0}(x over last 5{1})' or '{0}(x around 1h{1})'",
                    info.name, info.kind == Aggregate::quantile ? ", 0.95" : ""));
  }

  Result argument = series_argument(*arguments.front());
  const Result place = share(arguments.size() == 2 ? arguments.back() : nullptr, node.token, info);
  const std::optional<std::int64_t> length = window_length(window);
  if (!argument || !place || !length) return std::nullopt;
  if (argument->is_formula()) {
    return error(
        start_of(*arguments.front()),
        "expected a value, but this is a formula; to count where it holds, write 'sum(if(x > 4, 1, 0) over 1h)'");
  }

  const std::optional<Type> type = result_type(info.kind, argument->type);
  if (!type)
    return error(node.token,
                 fmt::format("'{}' takes {}, but this is {}", info.name, info.takes, base::a_name_of(argument->type)));
  return Expr{.op = window.token.text == "over"   ? Op::over
                    : window.token.text == "last" ? Op::over_last
                                                  : Op::around,
              .type = *type,
              .index = static_cast<std::uint32_t>(info.kind),
              .whole = *length,
              .real = base::number(place->value()),
              .operands = {std::move(*argument)},
              .offset = node.token.offset};
}

Typing::Result Typing::series_argument(const Node& node) {
  const std::string_view ban = std::exchange(quantifier_ban_, "a series term");
  Result argument = expression(node);
  quantifier_ban_ = ban;
  return argument;
}

/// It is a count of values, or of microseconds.
std::optional<std::int64_t> Typing::window_length(const Node& clause) {
  const Node& amount = clause.children.front();
  if (clause.token.text == "last") {
    const Result count = constant_term(amount, "a count");
    if (!count) return std::nullopt;
    if (count->type == Type::integer && count->whole > 0) return capped_count(count->whole);
    return error(start_of(amount), "'over last' takes a whole number, 1 or more; for a duration, write 'over 1h'");
  }

  if (clause.token.text == "over" && amount.kind == Node::Kind::number &&
      std::ranges::all_of(amount.token.text, syntax::is_digit))
    return error(amount.token, fmt::format("write 'over last {0}' for a count, or give a unit, as in 'over {0}min'",
                                           amount.token.text));

  const std::optional<Duration> length = span(amount, fmt::format("what follows '{}'", clause.token.text));
  if (!length) return std::nullopt;
  if (clause.token.text == "over" && length == Duration::zero())
    return error(start_of(amount), "this window would hold nothing; for the records of one time, write 'around 0s'");
  return length->count();
}

/// The variable whose record the term is about.
std::optional<std::uint32_t> Typing::subject_of(const Expr& series_term) {
  const Token at{.offset = series_term.offset};
  const Variables free = free_variables(series_term);
  if (free == 0 && bare_fields_) return 0;
  if (free == 0)
    return error(at,
                 "a series term must read a field, which says whose series it is; to count records, write 'count(r.at "
                 "over 1h)'");
  if (!std::has_single_bit(free))
    return error(at, "a series term is about one record, so it can read the fields of only one variable");
  return std::countr_zero(free);
}

bool Typing::may_look_ahead(const Expr& series_term, std::uint32_t variable) {
  if (!looks_ahead(series_term.op)) return true;
  if (!variables_.empty() && symbols_.program.contexts[variables_[variable].context].window.looks_ahead) return true;
  error({.offset = series_term.offset},
        "'around' and 'next' look ahead, so they stand only in a check, or in a constraint whose one variable is over "
        "the record type, as in 'forall r in Reading: r.x < 2 * avg(r.x around 1h)'");
  return false;
}

/// Puts a hidden field in the place of each series term, and says whether they were all sound.
bool Typing::hide_series_terms(Expr& expr) {
  const Token at{.offset = expr.offset};
  const auto fail = [&](std::string message) {
    error(at, std::move(message));
    return false;
  };
  if (is_series(expr.op)) {
    if (const std::string_view fault = fault_in_argument(expr.operands.front()); !fault.empty())
      return fail(std::string{fault});
  }
  for (Expr& operand : expr.operands) {
    if (!hide_series_terms(operand)) return false;
  }
  if (!is_series(expr.op)) return true;

  const std::optional<std::uint32_t> variable = subject_of(expr);
  if (!variable || !may_look_ahead(expr, *variable)) return false;

  // In a `where` and in a computed field there are no variables of a constraint, and every record is of the one type.
  const Program& program = symbols_.program;
  const ContextInfo* const context =
      variables_.empty() ? nullptr : &program.context_infos[variables_[*variable].context];
  const RecordInfo& record = context ? *context->record : *locals_.front().record;
  if (context && context->managed)
    return fail(fmt::format("{} is a managed context, and only pushed records are in a series", context->name));
  if (needs_times(expr) && !record.time_field())
    return fail(fmt::format("this goes by the records' times, and '{}' is given no time field", record.name));

  const Expr term = swapped(expr, *variable, 0);
  if (lookbacks_ != nullptr && !reads_only_earlier_fields(term, at)) return false;
  if (symbols_.series_fields.size() == max_series_terms)
    return fail(fmt::format("the rules have more than the limit of {} different series terms", max_series_terms));

  const std::size_t type = program.type_of(record);
  const auto [field, is_new] = symbols_.series_fields.try_emplace({type, term});
  if (is_new) field->second = symbols_.add_hidden_field(type, bare_spelling(term, program, record), term.type, term);
  expr = {.op = Op::field, .type = expr.type, .variable = *variable, .index = field->second, .called = expr.called};
  return true;
}

}  // namespace infuse::language
