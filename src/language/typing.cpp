#include "language/typing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <infuse/detail/text.hpp>

#include "base/values.hpp"
#include "language/literals.hpp"

namespace infuse::language {
namespace {

bool is_formula(const Expr& expr) { return expr.op >= Op::equal; }

std::size_t height_of(const Expr& expr) {
  std::size_t below = 0;
  for (const Expr& operand : expr.operands) below = std::max(below, height_of(operand));
  return below + 1;
}

void substitute(Expr& expr, const std::vector<Expr>& arguments) {
  if (expr.op == Op::parameter) {
    expr = arguments[expr.variable];
    return;
  }
  if (expr.reads_variable()) expr.variable = arguments[expr.variable].variable;
  for (Expr& operand : expr.operands) substitute(operand, arguments);
}

/// Where a node starts, which for `a.x + 1` is not at its own token.
const Token& start_of(const Node& node) {
  const bool infix = !node.children.empty() && node.children.front().token.offset < node.token.offset;
  return infix ? start_of(node.children.front()) : node.token;
}

/// Checks every item, even after a fault, so that all the faults are reported together.
std::optional<std::vector<Expr>> check_each(std::size_t count, const auto& check) {
  std::vector<Expr> results;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::optional<Expr> result = check(i)) results.push_back(std::move(*result));
  }
  if (results.size() != count) return std::nullopt;
  return results;
}

std::string takes_arguments(std::string_view name, std::size_t wanted, std::size_t given) {
  return fmt::format("'{}' takes {} argument{}, not {}", name, wanted, wanted == 1 ? "" : "s", given);
}

}  // namespace

std::optional<Expr> Typing::where(const Node& node, const RecordInfo& record) {
  quantifier_ban_ = "a 'where' cannot hold a quantifier";
  bare_fields_ = true;
  locals_.push_back({"this", 0, &record});
  return whole_formula(node);
}

std::optional<Expr> Typing::body(const Node& node, const std::vector<Parameter>& parameters) {
  quantifier_ban_ = "a predicate cannot hold a quantifier; write it in the constraint";
  for (const auto& [name, record, type] : parameters) {
    locals_.push_back({name, static_cast<std::uint32_t>(locals_.size()), record, type});
  }
  return whole_formula(node);
}

std::optional<Constraint> Typing::constraint(const Node& node) {
  Result checked = whole_formula(node);
  if (!checked) return std::nullopt;
  return Constraint{std::move(*checked), std::move(variables_)};
}

Typing::Result Typing::whole_formula(const Node& node) {
  Result checked = formula(node);
  if (checked && height_of(*checked) > max_height) {
    return error(
        start_of(node),
        fmt::format("with its predicates inlined, this is deeper than the limit of {} operations", max_height));
  }
  return checked;
}

Typing::Result Typing::formula(const Node& node) {
  Result checked = expression(node);
  if (!checked || is_formula(*checked)) return checked;
  if (checked->type != Type::boolean) {
    return error(start_of(node), "expected a formula, but this is " + base::a_name_of(checked->type));
  }
  if (checked->op == Op::constant) return Expr{.op = checked->whole != 0 ? Op::all : Op::any};
  return operation(Op::is_true, Type::boolean, {std::move(*checked)});
}

Typing::Result Typing::term(const Node& node) {
  Result checked = expression(node);
  if (checked && is_formula(*checked)) {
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
    case Node::Kind::quantifier:
      return quantifier(node);
    case Node::Kind::list:
      return error(node.token, "a list can only follow 'in', or be the corners of 'inside'");
    case Node::Kind::tuple:
      return error(node.token, "parentheses hold one formula or value, except for the corners of 'inside'");
    case Node::Kind::operation:
      break;
  }
  for (const Builtin& function : builtins()) {
    if (function.name == node.token.text && function.arity == node.children.size()) return builtin(node, function);
  }
  return connective(node);
}

Typing::Result Typing::name(const Token& token) {
  if (bare_fields_ && !find_local(token.text)) return field(locals_.front(), token);
  const Local* local = resolve_local(token);
  if (!local) return std::nullopt;
  if (local->record) return error(token, fmt::format("'{0}' is a whole record; name a field, as in {0}.x", token.text));
  return Expr{.op = Op::parameter, .type = *local->type, .variable = local->variable};
}

Typing::Result Typing::field(const Local& owner, const Token& name) {
  if (!owner.record)
    return error(name, fmt::format("'{}' is {}, and has no fields", owner.name, base::a_name_of(*owner.type)));
  const auto record = static_cast<std::size_t>(owner.record - symbols_.program.records.data());
  const std::optional<std::uint32_t> index = symbols_.fields[record].resolve(name, report_);
  if (!index) return std::nullopt;
  return Expr{.op = Op::field, .type = owner.record->fields[*index].type, .variable = owner.variable, .index = *index};
}

Typing::Result Typing::quantifier(const Node& node) {
  if (quantifier_ban_) return error(node.token, quantifier_ban_);
  const Token& name = node.children[0].token;
  if (find_local(name.text)) error(name, fmt::format("'{}' shadows an enclosing variable; rename one", name.text));
  if (variables_.size() == max_variables) {
    return error(name, fmt::format("this constraint has more than the limit of {} variables", max_variables));
  }
  const std::optional<std::uint32_t> context = symbols_.contexts.resolve(node.children[1].token, report_);
  const auto variable = static_cast<std::uint32_t>(variables_.size());
  variables_.push_back({std::string{name.text}, context.value_or(0)});

  locals_.push_back({name.text, variable, context ? symbols_.program.context_infos[*context].record : nullptr});
  Result body = formula(node.children[2]);
  locals_.pop_back();
  if (!body) return std::nullopt;
  Expr quantified{.op = node.token.text == "forall" ? Op::forall : Op::exists, .variable = variable};
  quantified.operands.push_back(std::move(*body));
  return quantified;
}

Typing::Result Typing::connective(const Node& node) {
  auto operands = check_each(node.children.size(), [&](std::size_t i) { return formula(node.children[i]); });
  if (!operands) return std::nullopt;
  const std::string_view word = node.token.text;
  if (word == "not" || word == "implies") operands->front() = negation(std::move(operands->front()));
  return connect(word == "and" ? Op::all : Op::any, std::move(*operands));
}

Typing::Result Typing::call(const Node& node) {
  std::vector<std::string_view> functions;
  if (!symbols_.predicate_names.find(node.token.text)) {
    for (const Builtin& function : builtins()) {
      if (!function.is_function()) continue;
      if (function.name == node.token.text) return builtin(node, function);
      functions.push_back(function.name);
    }
    functions.insert(functions.end(), {"forall", "exists", "not"});
  }
  const std::optional<std::uint32_t> number = symbols_.predicate_names.resolve(node.token, report_, functions);
  if (!number) return std::nullopt;

  if (!symbols_.predicates[*number]) return std::nullopt;
  const Predicate& predicate = *symbols_.predicates[*number];
  const std::vector<Parameter>& parameters = predicate.parameters;
  if (parameters.size() != node.children.size()) {
    return error(node.token, takes_arguments(node.token.text, parameters.size(), node.children.size()));
  }
  auto arguments =
      check_each(parameters.size(), [&](std::size_t i) { return argument(node.children[i], parameters[i]); });
  if (!arguments) return std::nullopt;
  if (predicate.body) return inlined(*predicate.body, *arguments, node.token);
  return Expr{.op = Op::call, .index = *number, .operands = std::move(*arguments)};
}

Typing::Result Typing::argument(const Node& node, const Parameter& parameter) {
  const auto mismatch = [&](const std::string& given) {
    const std::string wanted = parameter.record ? "a " + parameter.record->name : base::a_name_of(parameter.type);
    return error(start_of(node), fmt::format("parameter '{}' is {}, but this is {}", parameter.name, wanted, given));
  };
  if (const Local* local = as_record(node)) {
    if (local->record != parameter.record) return mismatch("a " + local->record->name);
    return Expr{.op = Op::record, .variable = local->variable};
  }
  Result value = term(node);
  if (value && (parameter.record || !detail::converts(value->type, parameter.type))) {
    return mismatch(base::a_name_of(value->type));
  }
  return value;
}

Typing::Result Typing::inlined(const Expr& body, const std::vector<Expr>& arguments, const Token& call) {
  std::vector<std::size_t> sizes(arguments.size());
  std::ranges::transform(arguments, sizes.begin(), [](const Expr& argument) { return size_of(argument); });
  if (!grow(size_of(body, sizes), call)) return std::nullopt;
  Expr copy = body;
  substitute(copy, arguments);
  return copy;
}

Typing::Result Typing::builtin(const Node& node, const Builtin& function) {
  const Node* first = node.children.empty() ? nullptr : &node.children.front();
  if (function.op == Op::negate && first->kind == Node::Kind::number) return read_number(first->token, true, report_);
  if (function.op == Op::equal || function.op == Op::unequal) {
    if (const Local *a = as_record(*first), *b = as_record(node.children[1]); a && b) {
      return operation(
          function.op, Type::boolean,
          {Expr{.op = Op::record, .variable = a->variable}, Expr{.op = Op::record, .variable = b->variable}});
    }
  }
  const auto nodes = operands_of(node, function);
  if (!nodes) return std::nullopt;
  auto operands = check_each(nodes->size(), [&](std::size_t i) { return term(*(*nodes)[i]); });
  if (!operands) return std::nullopt;

  std::vector<Type> types(operands->size());
  std::ranges::transform(*operands, types.begin(), &Expr::type);
  if (const std::optional<Type> type = result_type(function.op, types)) {
    return operation(function.op, *type, std::move(*operands));
  }
  if (types.size() > function.arity) types.erase(std::unique(types.begin(), types.end()), types.end());
  types.resize(std::min<std::size_t>(types.size(), 4));
  std::vector<std::string_view> names(types.size());
  std::ranges::transform(types, names.begin(), base::name_of);
  return error(node.token,
               fmt::format("'{}' takes {}, not ({})", function.name, function.takes, fmt::join(names, ", ")));
}

/// The terms that a built-in is applied to, with the list of `in` or the corners of `inside` spread out.
std::optional<std::vector<const Node*>> Typing::operands_of(const Node& node, const Builtin& function) {
  const bool variadic = function.op == Op::min || function.op == Op::max;
  if (variadic ? node.children.size() < function.arity : node.children.size() != function.arity) {
    return error(node.token, takes_arguments(function.name, function.arity, node.children.size()));
  }
  std::vector<const Node*> nodes;
  nodes.reserve(node.children.size());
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

const Typing::Local* Typing::find_local(std::string_view name) const {
  const auto local = std::ranges::find(locals_.rbegin(), locals_.rend(), name, &Local::name);
  return local == locals_.rend() ? nullptr : &*local;
}

const Typing::Local* Typing::resolve_local(const Token& name) {
  if (const Local* local = find_local(name.text)) return local->record || local->type ? local : nullptr;
  std::vector<std::string_view> known{"true", "false"};
  for (const Local& local : locals_) known.push_back(local.name);
  error(name, fmt::format("unknown variable '{}'{}", name.text, detail::did_you_mean(name.text, known)));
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
    error(at, fmt::format("with its predicates inlined, this formula is larger than the limit of {} operations",
                          max_formula_size));
    return false;
  }
  symbols_.program_size += size;
  if (symbols_.program_size > max_program_size) {
    error(at, fmt::format("with their predicates inlined, the rules are larger than the limit of {} operations",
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
