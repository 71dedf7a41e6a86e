// An alarm's key and message, which are terms over its constraint's variables.
#include <fmt/format.h>

#include <algorithm>

#include "base/format.hpp"
#include "base/values.hpp"
#include "language/typing.hpp"

namespace infuse::language {
namespace {

/// Widths and precisions have two digits at most, so that a message stays short.
bool is_modest(std::string_view specification) {
  return std::ranges::search_n(specification, 3, true, {}, [](char c) { return c >= '0' && c <= '9'; }).empty();
}

Value sample_of(Type type) { return type == Type::text ? Value{""} : detail::Access::from_word(type, 0); }

}  // namespace

std::optional<Alarm> Typing::alarm(const AlarmClauses& clauses, const std::optional<Node>& message,
                                   std::uint32_t constraint) {
  Alarm alarm{constraint};
  quantifier_ban_ = aggregate_ban_ = "an alarm's key";
  enter_constraint(symbols_.program.constraints[constraint], alarm);
  auto key = check_each(clauses.per.size(), [&](std::size_t i) { return alarm_term(clauses.per[i]); });
  quantifier_ban_ = "a message";
  aggregate_ban_ = {};
  if (!message) alarm.message.push_back({symbols_.program.constraint_infos[constraint].message});
  const bool worded = !message || read_message(*message, alarm.message);

  if (clauses.wait) alarm.wait = span(*clauses.wait, "what follows 'for'");
  if (clauses.wait) alarm.clear_after = Duration::zero();
  if (clauses.clear_after) alarm.clear_after = span(*clauses.clear_after, "what follows 'clear after'");
  if (!key || !worded) return std::nullopt;
  alarm.key = std::move(*key);
  alarm.variables = std::move(variables_);
  return alarm;
}

/// Quantifiers side by side can share a name, which then means whichever of them a violation binds.
void Typing::enter_constraint(const Constraint& constraint, Alarm& alarm) {
  variables_ = constraint.variables;
  for (const auto& [name, context, aggregated] : constraint.variables) {
    const auto variable = static_cast<std::uint32_t>(alarm.aliases.size());
    const RecordInfo* const record = symbols_.program.context_infos[context].record;
    const Local* const namesake = find_local(name);
    alarm.aliases.push_back(namesake && namesake->record == record ? namesake->variable : variable);
    if (!namesake && !aggregated) locals_.push_back({name, variable, record});
  }

  if (!constraint.test) return;
  bare_fields_ = true;
  checked_field_ = constraint.test->field;
}

Typing::Result Typing::alarm_term(const Node& node) {
  Result checked = term(node);
  if (checked && contains(*checked, Op::call))
    return error(start_of(node), "an alarm cannot call an extern predicate; give that a computed field");
  return completed(std::move(checked), start_of(node));
}

bool Typing::read_message(const Node& node, std::vector<Alarm::Piece>& pieces) {
  const Result whole = constant_of(Type::text, node, "a message");
  if (!whole) return false;
  pieces.emplace_back();
  for (std::string_view rest = whole->text; !rest.empty();) {
    // Escapes shift this a little, and a constant's text is not here at all.
    const std::size_t last = node.token.offset + node.token.text.size() - 1,
                      start = node.kind == Node::Kind::string ? node.token.offset + 1 : last;
    const Token here{{}, std::min(start + whole->text.size() - rest.size(), last)};
    const char next = rest.front();
    rest.remove_prefix(1);
    const bool is_brace = next == '{' || next == '}';
    if (!is_brace || rest.starts_with(next)) {
      pieces.back().text += next;
      rest.remove_prefix(is_brace ? 1 : 0);
      continue;
    }
    if (next == '}') {
      error(here, "this closes nothing; write '}}' for a brace");
      return false;
    }
    const std::optional<Node> inside = parse_term(rest, here.offset + 1, last, report_);
    Result term = inside ? alarm_term(*inside) : std::nullopt;
    if (!term) return false;
    const std::size_t end = rest.find('}');
    if (end == std::string_view::npos || (end > 0 && rest.front() != ':')) {
      error(here, "expected '{TERM}' or '{TERM:FORMAT}'; write '{{' for a brace");
      return false;
    }
    std::string format{end == 0 ? "" : rest.substr(1, end - 1)};
    if (!is_modest(format) || !base::formatted(sample_of(term->type), format)) {
      error(here, fmt::format("'{:.20}' is no format for {}; a format is like '.1f', '>8' or, for a time, '%H:%M'",
                              format, base::a_name_of(term->type)));
      return false;
    }
    pieces.back().term = std::move(term);
    pieces.back().format = std::move(format);
    pieces.emplace_back();
    rest.remove_prefix(end + 1);
  }
  return true;
}

}  // namespace infuse::language
