// Names, literals, connectives and quantifiers, and the places in which a formula or a term can stand.
#include "language/typing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/values.hpp"
#include "language/clock_tests.hpp"
#include "language/hints.hpp"
#include "language/literals.hpp"
#include "syntax/units.hpp"

#include "syntax/text.hpp"

namespace infuse::language {
namespace {

std::size_t height_of(const Expr& expr) {
  std::size_t below = 0;
  for (const Expr& operand : expr.operands) below = std::max(below, height_of(operand));
  return below + 1;
}

bool is_comparison(const Node& node) {
  constexpr std::array<std::string_view, 6> signs{"<", "<=", ">", ">=", "==", "!="};
  return node.kind == Node::Kind::operation && std::ranges::count(signs, node.token.text) > 0;
}

bool asks_whether_missing(const Expr& expr, const Expr& value) {
  if (expr.op == Op::missing) {
    const Expr& asked = expr.operands.front();
    return (asked.op == Op::as_real ? asked.operands.front() : asked) == value;
  }
  return std::ranges::any_of(expr.operands, [&value](const Expr& part) { return asks_whether_missing(part, value); });
}

}  // namespace

void Typing::enter_record(const RecordInfo& record, std::string_view place) {
  quantifier_ban_ = aggregate_ban_ = place;
  bare_fields_ = true;
  locals_.push_back({"this", 0, &record});
}

Typing::Result Typing::where(const Node& node, const RecordInfo& record) {
  enter_record(record, "a context's 'where'");
  return completed(formula(node), start_of(node));
}

Typing::Result Typing::body(const Node& node, const Callable& callable) {
  is_body_ = true;
  if (callable.is_function) quantifier_ban_ = "a function";
  for (const auto& [name, record, type] : callable.parameters) {
    locals_.push_back({name, static_cast<std::uint32_t>(locals_.size()), record, type});
  }
  Result checked = callable.is_function ? expression(node) : formula(node);
  if (checked && callable.is_function && checked->is_formula())
    return error(start_of(node), "a function gives a value, but this is a formula; declare a predicate");
  return within_height(std::move(checked), start_of(node));
}

std::optional<Constraint> Typing::constraint(const Node& node) { return constraint_of(formula(node), start_of(node)); }

std::optional<Constraint> Typing::test(const Node& node, std::size_t type, Test test) {
  const RecordInfo& record = symbols_.program.records[type];
  bare_fields_ = true;
  checked_field_ = test.field;
  locals_.push_back({"this", 0, &record});
  variables_.push_back({"r", symbols_.momentary_context(type, false)});

  Result body = formula(node);
  if (!body) return std::nullopt;
  if (std::ranges::count(variables_, "r", &Variable::name) > 1) variables_.front().name = "this";

  // A flag depends on the whole formula, so no part of it selects which records are tested.
  body = with_leading(std::move(*body), false);

  const Expr value{.op = Op::field, .type = field_at(record, test.field).type, .index = test.field};
  test.takes_missing = asks_whether_missing(*body, value);
  if (!test.takes_missing && field_at(record, test.field).optional)
    body = connect(Op::any, {unless(negation(operation(Op::missing, Type::boolean, {value}))), std::move(*body)});

  std::optional<Constraint> constraint =
      constraint_of(Expr{.op = Op::forall, .leading = true, .operands = {std::move(*body)}}, start_of(node));
  if (constraint) constraint->test = std::move(test);
  return constraint;
}

std::optional<Constraint> Typing::constraint_of(Result formula, const Token& at) {
  is_constraint_ = true;
  const Expr* const look_ahead = formula ? find_part(*formula, looks_ahead) : nullptr;
  if (look_ahead != nullptr && !variables_.empty() && (checked_field_ || variables_.size() == 1) &&
      always_binds_one(*formula, only(0))) {
    // The whole constraint waits until the record's look-ahead terms are known.
    std::uint32_t& context = variables_.front().context;
    if (symbols_.program.contexts[context].window.momentary)
      context = symbols_.momentary_context(symbols_.program.type_of(context), true);
  }

  formula = completed(std::move(formula), at);
  if (!formula) return std::nullopt;
  std::vector<Expr> aggregates = aggregates_in(*formula);
  return Constraint{std::move(*formula), std::move(variables_), std::move(aggregates)};
}

Typing::Result Typing::computed_field(const Node& node, const RecordInfo& record, std::uint32_t index,
                                      std::vector<Lookback>& lookbacks) {
  enter_record(record, "a computed field");
  lookbacks_ = &lookbacks;
  own_field_ = index;
  const FieldInfo& own = field_at(record, index);
  Result checked = completed(own.type == Type::boolean ? formula(node) : term(node), start_of(node));
  if (!checked || !reads_only_earlier_fields(*checked, start_of(node))) return std::nullopt;
  if (checked->is_formula()) return operation(Op::truth, Type::boolean, {std::move(*checked)});
  if (detail::converts(checked->type, own.type)) return checked;
  const bool rounds = own.type == Type::integer && checked->type == Type::real;
  const bool counts = own.type == Type::real && checked->type == Type::duration;
  return error(start_of(node), fmt::format("'{}' is {}, but this is {}{}", own.name, base::a_name_of(own.type),
                                           base::a_name_of(checked->type),
                                           rounds   ? "; write 'round(...)'"
                                           : counts ? "; write 'seconds(...)', or declare it a duration"
                                                    : ""));
}

Typing::Result Typing::constant_term(const Node& node, std::string_view what) {
  const std::string_view ban = std::exchange(quantifier_ban_, what);
  const Result checked = within_height(term(node), start_of(node));
  quantifier_ban_ = ban;
  if (!checked) return std::nullopt;
  if (!is_constant(*checked))
    return error(start_of(node), fmt::format("{} must be made of literals and constants", what));
  const Result value = symbols_.evaluate(*checked);
  return value ? value : error(start_of(node), "this has no value: it overflows, divides by zero or is undefined");
}

Typing::Result Typing::constant_of(Type type, const Node& node, std::string_view what) {
  Result value = constant_term(node, what);
  if (!value || detail::converts(value->type, type)) return value;
  if (type == Type::duration && node.kind == Node::Kind::number)
    return error(node.token, fmt::format("a duration needs a unit, as in {}s", node.token.text));
  return error(start_of(node),
               fmt::format("{} is {}, but this is {}", what, base::a_name_of(type), base::a_name_of(value->type)));
}

std::optional<Duration> Typing::span(const Node& node, std::string_view what) {
  const Result value = constant_of(Type::duration, node, what);
  if (!value) return std::nullopt;
  const Duration span{value->whole};
  if (span >= Duration::zero() && span <= syntax::max_duration) return span;
  return error(start_of(node), fmt::format("{} must be from 0s to 10,000 years, not {}", what, to_string(span)));
}

std::optional<Duration> Typing::age(const Node& node, const RecordInfo& record, std::string_view what) {
  const std::optional<Duration> age = span(node, what);
  if (age && !record.time_field())
    error(start_of(node), fmt::format("'{}' is given no time field to count this from", record.name));
  return age;
}

Typing::Result Typing::within_height(Result checked, const Token& at) {
  if (!checked || height_of(*checked) <= max_height) return checked;
  return error(at, fmt::format("with its calls inlined, this is deeper than the limit of {} operations", max_height));
}

/// Once all its calls are inlined, an expression gets its aggregates' variables and its hidden fields.
Typing::Result Typing::completed(Result checked, const Token& at) {
  checked = within_height(std::move(checked), at);
  if (!checked || !number_aggregates(*checked, at) || !hide_series_terms(*checked)) return std::nullopt;

  const Expr* const misplaced =
      is_constraint_ ? mark_clock_tests(*checked) : find_part(*checked, [](Op op) { return op == Op::now; });
  if (misplaced != nullptr) return error({.offset = misplaced->offset}, std::string{where_now_may_stand});
  return checked;
}

Typing::Result Typing::formula(const Node& node) {
  Result checked = expression(node);
  if (!checked || checked->is_formula()) return checked;
  if (checked->type != Type::boolean) {
    return error(start_of(node), "expected a formula, but this is " + base::a_name_of(checked->type));
  }
  if (checked->op == Op::constant) return Expr{.op = checked->whole != 0 ? Op::all : Op::any};
  return operation(Op::is_true, Type::boolean, {std::move(*checked)});
}

Typing::Result Typing::term(const Node& node) {
  Result checked = expression(node);
  if (checked && checked->is_formula()) {
    return error(start_of(node),
                 "expected a value, but this is a formula; join formulas with 'and', 'or' or 'implies'");
  }
  return checked;
}

Typing::Result Typing::expression(const Node& node) {
  if (!grow(1, node.token)) return std::nullopt;
  switch (node.kind) {
    case Node::Kind::number:
      return read_number(node.token, false, report_);
    case Node::Kind::string: {
      const std::optional<std::string> text = read_string(node.token, report_);
      return text ? Result{constant(*text)} : std::nullopt;
    }
    case Node::Kind::boolean:
      return constant(node.token.text == "true");
    case Node::Kind::name:
      return name(node.token);
    case Node::Kind::field: {
      const Local* owner = resolve_local(node.children.front().token);
      return owner ? field(*owner, node.token) : std::nullopt;
    }
    case Node::Kind::call:
      return call(node);
    case Node::Kind::aggregate:
      return aggregate(node);
    case Node::Kind::quantifier:
      return quantifier(node);
    case Node::Kind::list:
      return error(node.token, "a list can only follow 'in', or be the corners of 'inside'");
    case Node::Kind::tuple:
      return error(node.token, "parentheses hold one formula or value, except for the corners of 'inside'");
    case Node::Kind::clause:
      return error(node.token,
                   fmt::format("here '{}' belongs only in 'previous' or in a series term, as in 'avg(x over 1h)'",
                               node.token.text));
    case Node::Kind::operation:
      break;
  }
  if (is_comparison(node) && is_comparison(node.children.front())) return chain(node);
  for (const Builtin& function : builtins()) {
    if (function.name == node.token.text && function.arity == node.children.size()) return builtin(node, function);
  }
  return connective(node);
}

Typing::Result Typing::name(const Token& token) {
  if (!find_local(token.text)) {
    if (checked_field_ && token.text == "value")
      return field(locals_.front(), {field_at(*locals_.front().record, *checked_field_).name});

    const bool is_field = bare_fields_ && symbols_.fields_of(*locals_.front().record).find(token.text);
    if (const auto number = symbols_.constant_names.find(token.text); number && !is_field) {
      const Result& value = symbols_.constants[*number];
      return value && grow(own_size(*value) - 1, token) ? value : std::nullopt;
    }
    if (token.text == "now" && !is_field && !symbols_.constant_names.excuses(token.text))
      return Expr{.op = Op::now, .type = Type::time, .offset = token.offset};
    if (bare_fields_ && !is_field && token.text == "null")
      return error(token, fmt::format("there is no 'null'; {}", name_hint(token.text)));
    if (bare_fields_) return field(locals_.front(), token);
  }
  const Local* local = resolve_local(token);
  if (!local) return std::nullopt;
  if (local->record) return error(token, fmt::format("'{0}' is a whole record; name a field, as in {0}.x", token.text));
  return Expr{.op = Op::parameter, .type = *local->type, .variable = local->variable};
}

Typing::Result Typing::field(const Local& owner, const Token& name) {
  if (!owner.record)
    return error(name, fmt::format("'{}' is {}, and has no fields", owner.name, base::a_name_of(*owner.type)));
  const std::optional<std::uint32_t> index = symbols_.fields_of(*owner.record).resolve(name, report_);
  if (!index) return std::nullopt;
  return Expr{
      .op = Op::field, .type = field_at(*owner.record, *index).type, .variable = owner.variable, .index = *index};
}

/// A context, or else a record type, for which one is made that holds each record for its own step.
std::optional<std::uint32_t> Typing::range(const Token& name) {
  const std::optional<std::uint32_t> record = symbols_.records.find(name.text);
  if (!record || symbols_.contexts.find(name.text))
    return symbols_.contexts.resolve(name, report_, symbols_.records.all());
  return symbols_.momentary_context(*record, false);
}

/// Adds the variable of a quantifier or an aggregate to the locals.
Variable Typing::bind(const Node& binder, std::uint32_t variable) {
  const Token& name = binder.children[0].token;
  if (find_local(name.text)) error(name, fmt::format("'{}' shadows an enclosing variable; rename one", name.text));
  const std::optional<std::uint32_t> context = range(binder.children[1].token);
  locals_.push_back({name.text, variable, context ? symbols_.program.context_infos[*context].record : nullptr});
  return {std::string{name.text}, context.value_or(0)};
}

Typing::Result Typing::quantifier(const Node& node) {
  if (!quantifier_ban_.empty())
    return error(node.token, fmt::format("{} cannot hold a quantifier; write it in the constraint", quantifier_ban_));

  const auto variable =
      static_cast<std::uint32_t>(is_body_ ? max_variables + symbols_.unplaced.size() : variables_.size());
  if (is_body_) {
    symbols_.unplaced.push_back(bind(node, variable));
  } else if (!add_variable(bind(node, variable), node.children[0].token)) {
    locals_.pop_back();
    return std::nullopt;
  }
  const Node* const where = node.clause("where");
  auto parts = check_each(where ? 2 : 1, [&](std::size_t i) {
    return formula(where && i == 0 ? where->children[0] : node.children.back());
  });
  locals_.pop_back();
  if (!parts) return std::nullopt;

  const bool universal = node.token.text == "forall";
  if (where && universal) parts->front() = unless(std::move(parts->front()));
  Expr quantified{.op = universal ? Op::forall : Op::exists, .leading = universal, .variable = variable};
  quantified.operands.push_back(where ? connect(universal ? Op::any : Op::all, std::move(*parts))
                                      : std::move(parts->front()));
  return quantified;
}

Typing::Result Typing::connective(const Node& node) {
  auto operands = check_each(node.children.size(), [&](std::size_t i) { return formula(node.children[i]); });
  if (!operands) return std::nullopt;
  const std::string_view word = node.token.text;
  if (word == "not" || word == "implies")
    operands->front() = (word == "not" ? negation : unless)(std::move(operands->front()));
  Expr whole = connect(word == "and" ? Op::all : Op::any, std::move(*operands));
  if (word == "implies") return whole;
  return with_leading(std::move(whole), false);
}

/// It reads `a <= x <= b` as `a <= x and x <= b`.
Typing::Result Typing::chain(const Node& node) {
  std::vector<const Node*> links;
  for (const Node* link = &node; is_comparison(*link); link = &link->children.front()) links.push_back(link);
  std::ranges::reverse(links);

  const char direction = links.front()->token.text.front();
  for (const Node* link : std::span{links}.subspan(1)) {
    if (link->token.text.front() != direction || (direction != '<' && direction != '>'))
      return error(link->token,
                   "a chain of comparisons must point one way, as in 'low <= x <= high'; join others with 'and'");
  }

  const auto sides = check_each(links.size() + 1, [&](std::size_t i) {
    return term(i == 0 ? links.front()->children.front() : links[i - 1]->children.back());
  });
  if (!sides) return std::nullopt;

  auto tests = check_each(links.size(), [&](std::size_t i) -> Result {
    if (i > 0 && !grow(size_of((*sides)[i]), links[i]->token)) return std::nullopt;
    const Builtin& comparison = *std::ranges::find(builtins(), links[i]->token.text, &Builtin::name);
    return applied(*links[i], comparison, {(*sides)[i], (*sides)[i + 1]});
  });
  return tests ? Result{connect(Op::all, std::move(*tests))} : std::nullopt;
}

std::optional<std::uint32_t> Typing::add_variable(Variable variable, const Token& at) {
  if (variables_.size() == max_variables)
    return error(at, fmt::format("this constraint has more than the limit of {} variables", max_variables));
  variables_.push_back(std::move(variable));
  return static_cast<std::uint32_t>(variables_.size() - 1);
}

const Typing::Local* Typing::find_local(std::string_view name) const {
  const auto local = std::ranges::find(locals_.rbegin(), locals_.rend(), name, &Local::name);
  return local == locals_.rend() ? nullptr : &*local;
}

const Typing::Local* Typing::resolve_local(const Token& name) {
  if (const Local* local = find_local(name.text)) return local->record || local->type ? local : nullptr;
  if (symbols_.constant_names.excuses(name.text)) return nullptr;
  const auto has_it = [&](const Local& local) {
    return local.record && symbols_.fields_of(*local.record).find(name.text);
  };
  std::vector<std::string_view> known = symbols_.constant_names.all();
  known.insert(known.end(), {"true", "false"});
  for (const Local& local : locals_) known.push_back(local.name);
  std::string hint = syntax::did_you_mean(name.text, known);
  if (const auto owner = std::find_if(locals_.rbegin(), locals_.rend(), has_it); owner != locals_.rend()) {
    hint = fmt::format("; write '{}.{}'", owner->name, name.text);
  } else if (checked_field_ && hint.empty()) {
    hint = "; in a check, write 'value' for the checked field, and the record's other fields by their names alone";
  } else if (symbols_.callable_names.find(name.text)) {
    hint = fmt::format("; to call it, write '{}(...)'", name.text);
  } else if (!name_hint(name.text).empty()) {
    hint = fmt::format("; {}", name_hint(name.text));
  }
  error(name, fmt::format("unknown {} '{}'{}", locals_.empty() ? "constant" : "variable", name.text, hint));
  return nullptr;
}

const Typing::Local* Typing::as_record(const Node& node) const {
  const Local* local = node.kind == Node::Kind::name ? find_local(node.token.text) : nullptr;
  return local && local->record ? local : nullptr;
}

bool Typing::grow(std::size_t size, const Token& at) {
  if (size_ > max_formula_size) return false;
  size_ += size;
  if (size_ > max_formula_size) {
    error(at, fmt::format("with its calls inlined, this formula is larger than the limit of {} operations",
                          max_formula_size));
    return false;
  }
  symbols_.program_size += size;
  if (symbols_.program_size > max_program_size) {
    error(at, fmt::format("with their calls inlined, the rules are larger than the limit of {} operations",
                          max_program_size));
    report_.throw_if_failed();
  }
  return true;
}

std::nullopt_t Typing::error(const Token& at, std::string message) {
  report_.error(at.offset, std::move(message));
  return std::nullopt;
}

}  // namespace infuse::language
