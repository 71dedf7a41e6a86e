#include "naive/scenario.hpp"

#include <stdexcept>

#include "naive/aggregate_generator.hpp"
#include "naive/series_generator.hpp"

namespace naive {

std::string per_text(const std::vector<Field>& per) {
  std::string text;
  for (const Field field : per) text += fmt::format("{} {}", text.empty() ? " per" : ",", field_names[field]);
  return text;
}

std::string Scenario::rules() const {
  std::string text = "record R";
  if (series_per) text += per_text({*series_per});
  if (series_keep) text += fmt::format(" keep {}us", *series_keep);
  text += " { at: time, key: int?, count: int?, x: real?, y: real?, name: text?, flag: bool?";
  constexpr std::array types{"real", "int", "text", "bool"};
  for (std::size_t i = 0; i < computed.size(); ++i)
    text += fmt::format("\n  {}: {} = {}", field_names[given_fields + i], types[i], computed[i].text);
  text += has_extern ? " }\nextern predicate odd(a: R, b: R)\n" : " }\n";
  for (const std::string& function : functions) text += function + '\n';
  for (const auto& [name, managed, where, after, keep, last, per, passed] : contexts) {
    text += fmt::format("context {} of R{}{}", name, passed ? " passed" : "",
                        managed ? " managed"
                        : where ? " where " + where->text
                                : "");
    if (after > 0) text += fmt::format(" after {}us", after);
    if (keep) text += fmt::format(" keep {}us", *keep);
    if (last) text += fmt::format(" keep last {}{}", *last, per_text(per));
    text += managed || keep || last ? "\n" : " keep all\n";
  }
  for (std::size_t i = 0; i < constraints.size(); ++i) {
    const std::optional<Check>& check = constraints[i].check;
    text += check ? fmt::format("check R.{} {{ c{}{}: {} }}\n", field_names[check->field], i,
                                check->is_suspect ? " suspect" : "", constraints[i].text)
                  : fmt::format("constraint c{}: {}\n", i, constraints[i].text);
  }
  for (std::size_t i = 0; const auto& [constraint, per, wait, clear_after] : alarms) {
    text += fmt::format("alarm a{} on {}{}{}{}\n", i++, name_of_constraint(constraint),
                        per ? fmt::format(" per v0.{}", field_names[*per]) : "",
                        wait ? fmt::format(" for {}us", *wait) : "",
                        clear_after ? fmt::format(" clear after {}us", *clear_after) : "");
  }
  for (const auto& [constraint, policy] : resolutions)
    text += fmt::format("resolve {} drop {}\n", name_of_constraint(constraint), policy);
  if (hold) text += fmt::format("hold R {}us\n", *hold);
  return text;
}

std::string Scenario::name_of_constraint(std::size_t number) const {
  const std::optional<Check>& check = constraints[number].check;
  return check ? fmt::format("{}_c{}", field_names[check->field], number) : fmt::format("c{}", number);
}

bool Scenario::ranges_over_records() const {
  const auto names_the_type = [](const std::string& text) { return text.find(" in R") != std::string::npos; };
  const auto judges_at_once = [&](const Formula& one) { return !one.reach && (one.check || names_the_type(one.text)); };
  return std::ranges::any_of(constraints, judges_at_once) || std::ranges::any_of(functions, names_the_type);
}

std::optional<std::int64_t> Scenario::longest_reach() const {
  std::optional<std::int64_t> longest;
  for (const Formula& constraint : constraints) longest = std::max(longest, constraint.reach);
  return longest;
}

Scenario generate(std::uint64_t seed, Style style) {
  if (style == Style::series) return SeriesGenerator{seed, style}.generate();
  return style < Style::aggregated ? Generator{seed, style}.generate() : AggregateGenerator{seed, style}.generate();
}

bool odd(std::optional<std::int64_t> a, std::optional<std::int64_t> b) {
  if (!a || !b) throw std::runtime_error("no count");
  return ((*a ^ *b >> 1) & 1) != 0;
}

}  // namespace naive
