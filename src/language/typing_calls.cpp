// Operators, built-in functions, and calls of what the rules declare.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/calendar.hpp"
#include "base/pattern.hpp"
#include "base/values.hpp"
#include "language/hints.hpp"
#include "language/literals.hpp"
#include "language/typing.hpp"

namespace infuse::language {
namespace {

constexpr std::size_t max_pattern_bytes = 10'000;

void substitute(Expr& expr, const std::vector<Expr>& arguments) {
  if (expr.op == Op::parameter) {
    expr = arguments[expr.variable];
    return;
  }
  expr.called.clear();
  // The variables of the body's own aggregates and quantifiers are past all parameters, and stay.
  if (expr.reads_variable() && expr.variable < max_variables) expr.variable = arguments[expr.variable].variable;
  for (Expr& operand : expr.operands) substitute(operand, arguments);
}

Expr converted(Expr term, Type type) {
  if (term.type != Type::integer || type != Type::real) return term;
  return term.op == Op::constant ? constant(base::number(term.value()))
                                 : operation(Op::as_real, type, {std::move(term)});
}

std::string takes_arguments(std::string_view name, std::size_t wanted, std::size_t given) {
  return fmt::format("'{}' takes {} argument{}, not {}", name, wanted, wanted == 1 ? "" : "s", given);
}

std::string shown_as_aggregate(const AggregateInfo& info) {
  const char* const share = info.kind == Aggregate::quantile ? ", 0.95" : "";
  std::string forms = fmt::format("over a series it is '{}(x over 1h{})'", info.name, share);
  if (info.kind == Aggregate::slope) return forms;
  return fmt::format("{}, and over a context '{}(w in CONTEXT where ...{}{})'", forms, info.name,
                     info.kind == Aggregate::count ? "" : ": w.x", share);
}

bool has_clause(const Node& call) { return std::ranges::count(call.children, Node::Kind::clause, &Node::kind) > 0; }

std::string_view mismatch_hint(std::span<const Type> types) {
  const auto has = [types](Type type) { return std::ranges::count(types, type) > 0; };
  if (has(Type::time) && has(Type::text))
    return R"(; write 'time("2026-04-03T16:00:00Z")' for an instant, or 'hour(t)' for the time of day)";
  if (has(Type::duration) && (has(Type::integer) || has(Type::real)))
    return "; give the number a unit, as in 5s, or make the duration a number, as in 'seconds(1h)'";
  return "";
}

}  // namespace

Typing::Result Typing::call(const Node& node) {
  if (const AggregateInfo* const info = find_aggregate(node.token.text); info && has_clause(node))
    return series_aggregate(node, *info);

  if (const std::optional<std::uint32_t> number = symbols_.callable_names.find(node.token.text)) {
    const std::optional<Callable>& callable = symbols_.callables[*number];
    return callable ? declared_call(node, *callable) : std::nullopt;
  }
  if (symbols_.callable_names.excuses(node.token.text)) return std::nullopt;
  for (const Builtin& function : builtins()) {
    if (function.is_function() && function.name == node.token.text) return builtin(node, function);
  }
  if (const SeriesFunction* const function = find_series_function(node.token.text))
    return series_function(node, *function);
  return unknown_call(node);
}

Typing::Result Typing::unknown_call(const Node& node) {
  const std::string_view name = node.token.text;
  if (const AggregateInfo* info = find_aggregate(name))
    return error(node.token, fmt::format("'{}' needs a window: {}", name, shown_as_aggregate(*info)));
  if (name == "now") return error(node.token, "'now' is no function; write it with no parentheses");
  if (!name_hint(name).empty()) return error(node.token, fmt::format("there is no '{}'; {}", name, name_hint(name)));
  std::vector<std::string_view> known{"forall", "exists", "not"};
  for (const Builtin& function : builtins()) {
    if (function.is_function()) known.push_back(function.name);
  }
  for (const AggregateInfo& info : aggregates()) known.push_back(info.name);
  for (const SeriesFunction& function : series_functions()) known.push_back(function.name);
  symbols_.callable_names.resolve(node.token, report_, known);
  return std::nullopt;
}

Typing::Result Typing::declared_call(const Node& node, const Callable& callable) {
  const std::vector<Parameter>& parameters = callable.parameters;
  if (parameters.size() != node.children.size()) {
    return error(node.token, takes_arguments(node.token.text, parameters.size(), node.children.size()));
  }
  auto arguments = check_each(parameters.size(), [&](std::size_t i) {
    return argument(node.children[i], parameters[i], callable.is_function);
  });
  if (!arguments) return std::nullopt;
  if (!callable.body) return Expr{.op = Op::call, .index = callable.predicate, .operands = std::move(*arguments)};
  Result body = inlined(*callable.body, *arguments, node.token);
  if (body && callable.is_function && std::ranges::all_of(parameters, &Parameter::record)) {
    std::vector<std::string_view> names(parameters.size());
    std::ranges::transform(node.children, names.begin(), [](const Node& variable) { return variable.token.text; });
    body->called = fmt::format("{}({})", node.token.text, fmt::join(names, ", "));
  }
  return body;
}

Typing::Result Typing::argument(const Node& node, const Parameter& parameter, bool widens) {
  const auto mismatch = [&](const std::string& given) {
    const std::string wanted = parameter.record ? "a " + parameter.record->name : base::a_name_of(parameter.type);
    return error(start_of(node), fmt::format("parameter '{}' is {}, but this is {}", parameter.name, wanted, given));
  };
  if (const Local* local = as_record(node)) {
    if (local->record != parameter.record) return mismatch("a " + local->record->name);
    return Expr{.op = Op::record, .variable = local->variable};
  }
  Result value = term(node);
  if (!value) return std::nullopt;
  if (parameter.record || !detail::converts(value->type, parameter.type)) return mismatch(base::a_name_of(value->type));
  return widens ? converted(std::move(*value), parameter.type) : std::move(*value);
}

Typing::Result Typing::inlined(const Expr& body, const std::vector<Expr>& arguments, const Token& call) {
  std::vector<std::size_t> sizes(arguments.size());
  std::ranges::transform(arguments, sizes.begin(), [](const Expr& argument) { return size_of(argument); });
  if (!grow(size_of(body, sizes), call)) return std::nullopt;
  if (!aggregate_ban_.empty() && contains(body, Op::aggregate))
    return error(call, fmt::format("{} cannot hold an aggregate, and '{}' has one", aggregate_ban_, call.text));
  if (!quantifier_ban_.empty() && is_quantified(body))
    return error(call, fmt::format("{} cannot hold a quantifier, and '{}' has one", quantifier_ban_, call.text));

  Expr copy = body;
  substitute(copy, arguments);
  if (!is_body_ && is_quantified(copy)) {
    std::vector<std::string> enclosing;
    enclosing.reserve(locals_.size());
    for (const Local& local : locals_) enclosing.emplace_back(local.name);
    if (!place_quantifiers(copy, enclosing, call)) return std::nullopt;
  }
  return within_height(std::move(copy), call);
}

/// Gives each quantifier of an inlined predicate a variable of the constraint, and says whether there were enough.
bool Typing::place_quantifiers(Expr& formula, std::vector<std::string>& enclosing, const Token& call) {
  if (formula.is_quantifier()) {
    Variable own = symbols_.unplaced[formula.variable - max_variables];
    // A violation names its variables, so one cannot share the name of another around it.
    while (std::ranges::count(enclosing, own.name) > 0) own.name += '_';
    enclosing.push_back(own.name);

    const std::optional<std::uint32_t> variable = add_variable(std::move(own), call);
    if (!variable) return false;
    rename_variable(formula, formula.variable, *variable);
    formula.variable = *variable;
  }

  for (Expr& operand : formula.operands) {
    if (!place_quantifiers(operand, enclosing, call)) return false;
  }
  if (formula.is_quantifier()) enclosing.pop_back();
  return true;
}

Typing::Result Typing::builtin(const Node& node, const Builtin& function) {
  if (function.op == Op::previous) return previous(node);
  if (function.op == Op::choice) return choice(node, function);
  const Node* first = node.children.empty() ? nullptr : &node.children.front();
  if (function.op == Op::negate && first->kind == Node::Kind::number) return read_number(first->token, true, report_);
  if (Expr test{.op = function.op}; test.is_comparison()) {
    if (const Local *a = as_record(*first), *b = as_record(node.children[1]); a && b) {
      if (test.is_ordering()) {
        return error(node.token,
                     "whole records have no order; compare their fields, or for the one before in a series, write "
                     "'before(r.x)'");
      }
      test.operands = {{.op = Op::record, .variable = a->variable}, {.op = Op::record, .variable = b->variable}};
      return test;
    }
  }
  const auto nodes = operands_of(node, function);
  if (!nodes) return std::nullopt;
  if (function.op == Op::constant) return time_literal(*first);
  auto operands = check_each(nodes->size(), [&](std::size_t i) {
    if (i == 1 && is_calendar(function.op)) return zone(*(*nodes)[i]);
    return i == 1 && function.op == Op::matches ? pattern(*(*nodes)[i]) : term(*(*nodes)[i]);
  });
  return operands ? applied(node, function, std::move(*operands)) : std::nullopt;
}

Typing::Result Typing::applied(const Node& node, const Builtin& function, std::vector<Expr> operands) {
  std::vector<Type> types;
  for (const Expr& operand : operands) {
    if (!operand.is_formula()) types.push_back(operand.type);
  }
  if (const std::optional<Type> type = result_type(function.op, types)) {
    if (function.op == Op::choice || function.op == Op::coalesce) {
      for (Expr& operand : operands) operand = converted(std::move(operand), *type);
    }
    return operation(function.op, *type, std::move(operands));
  }
  const std::string_view hint = mismatch_hint(types);
  if (types.size() > function.arity) types.erase(std::unique(types.begin(), types.end()), types.end());
  types.resize(std::min<std::size_t>(types.size(), 4));
  std::vector<std::string_view> names(types.size());
  std::ranges::transform(types, names.begin(), base::name_of);
  return error(node.token,
               fmt::format("'{}' takes {}, not ({}){}", function.name, function.takes, fmt::join(names, ", "), hint));
}

/// The terms that a built-in is applied to, with the list of `in` or the corners of `inside` spread out.
std::optional<std::vector<const Node*>> Typing::operands_of(const Node& node, const Builtin& function) {
  const std::size_t count = node.children.size();
  if (count < function.arity || count - function.arity > function.more) {
    const AggregateInfo* also = find_aggregate(function.name);
    if (function.more == 0) return error(node.token, takes_arguments(function.name, function.arity, count));
    return error(node.token, fmt::format("'{}' takes {} {} arguments, not {}{}", function.name, function.arity,
                                         function.more == 1 ? "or 2" : "or more", count,
                                         also ? "; " + shown_as_aggregate(*also) : ""));
  }
  std::vector<const Node*> nodes;
  nodes.reserve(count);
  for (const Node& child : node.children) nodes.push_back(&child);
  if (function.op != Op::one_of && function.op != Op::inside) return nodes;

  const Node& list = *nodes.back();
  nodes.pop_back();
  const auto misshapen = [&](const Node& at) {
    return error(start_of(at), fmt::format("'{}' takes {}", function.name, function.takes));
  };
  if (list.kind != Node::Kind::list || (function.op == Op::inside && list.children.size() < 3)) return misshapen(list);
  for (const Node& item : list.children) {
    if (function.op == Op::one_of) {
      nodes.push_back(&item);
    } else if (item.kind == Node::Kind::tuple && item.children.size() == 2) {
      nodes.insert(nodes.end(), {&item.children.front(), &item.children.back()});
    } else {
      return misshapen(item);
    }
  }
  return nodes;
}

Typing::Result Typing::choice(const Node& node, const Builtin& function) {
  const std::size_t count = node.children.size();
  if (count < function.arity || count % 2 == 0) {
    return error(node.token,
                 "'if' takes a value after each condition, and one more for otherwise: 'if(f, x, y)' or "
                 "'if(f, x, g, y, z)'");
  }
  const std::string_view ban = std::exchange(quantifier_ban_, "'if'");
  auto operands = check_each(count, [&](std::size_t i) {
    return i % 2 == 0 && i + 1 < count ? formula(node.children[i]) : term(node.children[i]);
  });
  quantifier_ban_ = ban;
  return operands ? applied(node, function, std::move(*operands)) : std::nullopt;
}

Typing::Result Typing::time_literal(const Node& node) {
  const Result text = constant_of(Type::text, node, "what 'time' reads");
  if (!text) return std::nullopt;
  if (const std::optional<Time> time = base::parse_time(text->text)) return constant(*time);
  return error(start_of(node),
               R"(expected a date or a time in ISO 8601, such as "2026-04-03" or "2026-04-03T16:00:00Z")");
}

Typing::Result Typing::zone(const Node& node) {
  Result name = constant_of(Type::text, node, "a time zone");
  if (!name || base::find_zone(name->text)) return name;
  return error(start_of(node),
               fmt::format(R"(this machine's tz database has no zone {:.80}; a name is like "Europe/Berlin")",
                           to_string(name->value())));
}

Typing::Result Typing::pattern(const Node& node) {
  Result text = constant_of(Type::text, node, "a pattern");
  if (!text) return std::nullopt;
  if (text->text.size() > max_pattern_bytes)
    return error(start_of(node), fmt::format("this pattern is longer than the limit of {} bytes", max_pattern_bytes));
  const std::shared_ptr<const RE2> compiled = base::compile_pattern(text->text);
  if (!compiled->ok()) return error(start_of(node), fmt::format("this is no RE2 pattern: {:.100}", compiled->error()));
  text->index = static_cast<std::uint32_t>(compiled->ProgramSize() + std::ssize(text->text));
  return grow(text->index, start_of(node)) ? text : std::nullopt;
}

}  // namespace infuse::language
