// The terms that look at other records: aggregates, and `previous`.
#include <fmt/format.h>

#include <algorithm>

#include "base/values.hpp"
#include "language/typing.hpp"

namespace infuse::language {
namespace {

/// Variable 0 is the record itself, and each lookback has one more.
constexpr std::size_t max_lookbacks = max_variables - 1;

}  // namespace

Typing::Result Typing::aggregate(const Node& node) {
  const AggregateInfo* const info = find_aggregate(node.token.text);
  if (!info) {
    if (const SeriesFunction* const function = find_series_function(node.token.text))
      return error(node.token, fmt::format("'{}' is a series term, and needs no context: write '{}'", function->name,
                                           function->example));

    const bool is_builtin = std::ranges::count(builtins(), node.token.text, &Builtin::name) > 0;
    if (!is_builtin && !symbols_.callable_names.find(node.token.text)) return unknown_call(node);
    return error(node.token, fmt::format("'{}' is no aggregate, and 'in' takes a list in brackets", node.token.text));
  }
  if (!aggregate_ban_.empty())
    return error(node.token, fmt::format("{} cannot hold an aggregate; write it in the constraint", aggregate_ban_));

  if (info->kind == Aggregate::slope)
    return error(node.token, "'slope' is a series term, and needs no context: write 'slope(r.x over 10min)'");

  const Node* const share_clause = node.clause(",");
  const Result place = share(share_clause ? &share_clause->children.front() : nullptr, node.token, *info);
  const auto variable = static_cast<std::uint32_t>(max_variables + symbols_.unplaced.size());
  symbols_.unplaced.push_back(bind(node, variable));
  const std::string_view ban = std::exchange(quantifier_ban_, "an aggregate");
  Result whole = aggregate_parts(node, *info);
  quantifier_ban_ = ban;
  locals_.pop_back();
  if (!whole || !place) return std::nullopt;
  whole->variable = variable;
  whole->index = static_cast<std::uint32_t>(info->kind);
  whole->real = base::number(place->value());
  return whole;
}

Typing::Result Typing::aggregate_parts(const Node& node, const AggregateInfo& info) {
  const Node *const where = node.clause("where"), *const value = node.clause(":");
  const std::string_view variable = node.children[0].token.text, context = node.children[1].token.text;
  Result condition = where ? formula(where->children[0]) : Expr{};
  if (!value && info.kind != Aggregate::count) {
    return error(node.token,
                 fmt::format("'{0}' needs a value, as in '{0}({1} in {2}: {1}.x)'", info.name, variable, context));
  }
  Result taken = value ? expression(value->children[0]) : constant(true);
  if (!condition || !taken) return std::nullopt;
  if (taken->is_formula()) {
    return error(start_of(value->children[0]),
                 fmt::format("expected a value, but this is a formula; to count where it holds, write 'count({} in {} "
                             "where ...)'",
                             variable, context));
  }
  if (const std::optional<Type> type = result_type(info.kind, taken->type))
    return operation(Op::aggregate, *type, {std::move(*condition), std::move(*taken)});
  return error(node.token,
               fmt::format("'{}' takes {}, but this is {}", info.name, info.takes, base::a_name_of(taken->type)));
}

/// Where a quantile lies among the sorted values.
Typing::Result Typing::share(const Node* given, const Token& call, const AggregateInfo& info) {
  if (info.kind != Aggregate::quantile) {
    if (given) return error(start_of(*given), "only 'quantile' takes a second argument");
    return constant(info.kind == Aggregate::median ? 0.5 : 0.0);
  }
  if (!given)
    return error(
        call,
        "'quantile' needs a share from 0 to 1, as in 'quantile(w in C: w.x, 0.95)' or 'quantile(x over 1h, 0.95)'");
  Result share = constant_of(Type::real, *given, "a quantile's share");
  if (!share || (base::number(share->value()) >= 0 && base::number(share->value()) <= 1)) return share;
  return error(start_of(*given), "a quantile's share is from 0 to 1, so the 95th percentile is 0.95");
}

bool Typing::number_aggregates(Expr& expr, const Token& at) {
  if (std::vector<std::pair<std::uint32_t, std::uint32_t>> enclosing; number_aggregates(expr, enclosing)) return true;
  error(at, fmt::format("with those of its aggregates, this has more than the limit of {} variables", max_variables));
  return false;
}

/// Gives each aggregate a variable of the constraint, and says whether there were enough. Those that are named alike
/// share one, unless one is inside the other. `enclosing` has the old and the new numbers of those around `expr`.
bool Typing::number_aggregates(Expr& expr, std::vector<std::pair<std::uint32_t, std::uint32_t>>& enclosing) {
  using Numbers = std::pair<std::uint32_t, std::uint32_t>;
  if (expr.reads_variable() && expr.variable >= max_variables)
    expr.variable = std::ranges::find(enclosing.rbegin(), enclosing.rend(), expr.variable, &Numbers::first)->second;
  if (expr.op == Op::aggregate) {
    Variable wanted = symbols_.unplaced[expr.variable - max_variables];
    wanted.aggregated = true;
    const auto serves = [&](std::uint32_t number) {
      return variables_[number] == wanted && std::ranges::count(enclosing, number, &Numbers::second) == 0;
    };
    std::uint32_t number = 0;
    while (number < variables_.size() && !serves(number)) ++number;
    if (number == max_variables) return false;
    if (number == variables_.size()) variables_.push_back(wanted);
    enclosing.emplace_back(std::exchange(expr.variable, number), number);
  }
  for (Expr& operand : expr.operands) {
    if (!number_aggregates(operand, enclosing)) return false;
  }
  if (expr.op == Op::aggregate) enclosing.pop_back();
  return true;
}

Typing::Result Typing::previous(const Node& node) {
  if (!lookbacks_) {
    return error(node.token,
                 "'previous' stands only in a record's computed field, as in "
                 "'record R { ..., jump: real = x - previous(x per sensor) }'; here write 'before(x)' or 'step(x)'");
  }
  if (locals_.front().variable != 0)
    return error(node.token, "'previous' cannot hold another; give the inner one a computed field of its own");
  if (std::ranges::count_if(node.children,
                            [](const Node& child) {
                              return child.kind != Node::Kind::clause ||
                                     (child.token.text != "per" && child.token.text != "within");
                            }) != 1 ||
      node.children.front().kind == Node::Kind::clause)
    return error(node.token, "'previous' takes one value, as in 'previous(x per sensor within 5min)'");

  const std::optional<Lookback> wanted = lookback(node);
  if (!wanted) return std::nullopt;
  const auto number = static_cast<std::uint32_t>(std::ranges::find(*lookbacks_, *wanted) - lookbacks_->begin());
  if (number == max_lookbacks) {
    return error(node.token,
                 fmt::format("this record has more than the limit of {} different 'per' and 'within'", max_lookbacks));
  }
  if (number == lookbacks_->size()) lookbacks_->push_back(*wanted);

  locals_.front().variable = number + 1;
  Result earlier = expression(node.children.front());
  locals_.front().variable = 0;
  if (!earlier) return std::nullopt;
  if (earlier->is_formula()) earlier = operation(Op::truth, Type::boolean, {std::move(*earlier)});
  const Type type = earlier->type;
  return operation(Op::previous, type, {{.op = Op::record, .variable = number + 1}, std::move(*earlier)});
}

std::optional<Lookback> Typing::lookback(const Node& node) {
  Lookback lookback;
  if (const Node* per = node.clause("per")) {
    for (const Node& name : per->children) {
      const Result key = field(locals_.front(), name.token);
      if (!key || !reads_only_earlier_fields(*key, name.token)) return std::nullopt;
      lookback.per.push_back(key->index);
    }
    std::ranges::sort(lookback.per);
  }
  if (const Node* within = node.clause("within")) {
    lookback.within = age(within->children[0], *locals_.front().record, "what follows 'within'");
    if (!lookback.within) return std::nullopt;
    if (lookback.within == Duration::zero()) return error(within->token, "this would remember nothing");
  }
  return lookback;
}

bool Typing::reads_only_earlier_fields(const Expr& expr, const Token& at) {
  if (expr.op == Op::field && expr.variable == 0 && expr.index >= own_field_ &&
      expr.index < first_hidden(*locals_.front().record)) {
    const std::string& name = field_at(*locals_.front().record, expr.index).name;
    error(at, expr.index == own_field_
                  ? fmt::format("'{0}' is not computed yet; for its last value, write 'previous({0})'", name)
                  : fmt::format("'{}' is not computed yet; move it above this field", name));
    return false;
  }
  return std::ranges::all_of(expr.operands,
                             [&](const Expr& operand) { return reads_only_earlier_fields(operand, at); });
}

}  // namespace infuse::language
