// Scenarios with aggregates, computed fields, named terms and variables over the record type.
#pragma once

#include "naive/generator.hpp"
#include "naive/history.hpp"

namespace naive {

class AggregateGenerator final : public Generator {
 public:
  using Generator::Generator;

 private:
  /// Those of aggregates are numbered from here, by their depth.
  static constexpr std::size_t first_aggregated = 8;

  enum class Sort : std::uint8_t { number, text, time };

  /// The model's time is the window to the power of the depth.
  [[nodiscard]] bool fits(std::size_t v) const {
    return v <= first_aggregated + (crowded_ || alike_ || variables_ > 2 ? 0 : 1);
  }

  Term earlier(const Term& term) {
    Memory memory{pick<std::vector<Field>>({{}, {key}, {key}, {name, flag}})};
    if (one_in(2)) memory.within = (1 + whole_below(4)) * second;
    scenario_.lookbacks.push_back(memory);
    return previous(term, memory);
  }

  void add_fields() override {
    if (one_in(3)) return;
    const auto own = [](Field which) { return field(0, which, ""); };
    const auto as_real = [](const Term& term) {
      return apply(
          "{}", [](const Cell& cell) { return Cell{real(cell)}; }, term);
    };
    const Term one = literal("1", Whole{1});
    std::vector<Term>& computed = scenario_.computed;
    if (one_in(3)) {
      computed.push_back(as_real(own(count) + own(key)));
    } else {
      computed.push_back(one_in(2) ? own(x) - earlier(own(x)) : coalesce(own(x), earlier(own(level))));
    }
    const Term run_on = earlier(own(streak)) + one;
    computed.push_back(choice(compare(own(count), "==", earlier(own(count))), run_on, one));
    computed.push_back(one_in(2) ? lower(own(name)) : choice(unary(0, ""), own(name), earlier(own(label))));
    const Formula rising = compare(own(level), ">", earlier(own(level)));
    computed.push_back({rising.text, [rising](const Rows& rows) {
                          const std::optional<bool> holds = truth(rising, rows);
                          return holds ? Cell{Whole{*holds}} : Cell{};
                        }});
  }

  Field any_number() override {
    return scenario_.computed.size() < field_names.size() - given_fields || one_in(2) ? Generator::any_number()
                                                                                      : pick<Field>({level, streak});
  }

  std::size_t any_range() override { return one_in(variables_ == 1 ? 2 : 8) ? scenario_.contexts.size() : below(3); }

  Term value_of(std::size_t v, Sort sort) {
    if (sort == Sort::time) return field(v, at);
    if (sort == Sort::number) return field(v, any_number());
    const Term text = field(v, scenario_.computed.empty() || one_in(2) ? name : label);
    return one_in(3) ? lower(text) : text;
  }

  /// Mostly of the kinds that can be kept up.
  Formula condition(const Scope& scope, std::size_t v) {
    if (scope.empty() || one_in(5)) return unary(v);
    const std::size_t outer = pick(scope);
    const Sort sort = one_in(3) ? Sort::text : Sort::number;
    switch (below(10)) {
      case 0:
        return unary(outer);
      case 1:
        return one_in(2) ? guards({outer, v}) : either(guard(outer, v), guard(v, outer));
      case 2:
        return test(one_in(2) ? scope : Scope{outer, v}, v + 1);
      case 3:
      case 4:
        return identity(v, outer, false);
      case 5:
      case 6:
        return compare(field(v, key), "==", field(outer, key));
      default:
        const Term own = value_of(v, sort);
        return compare(own, "==", value_of(outer, sort));
    }
  }

  Term any_aggregate(const Scope& scope, std::size_t v, Sort sort) {
    const std::size_t context = one_in(20) ? scenario_.contexts.size() : below(3);
    Range range{v, context, scenario_.name_of(context)};
    for (std::size_t count = below(3) + below(2); count > 0; --count) {
      Formula more = condition(scope, v);
      range.where = range.where ? both(std::move(*range.where), std::move(more)) : std::move(more);
    }
    std::string kind = pick<std::string>({"min", "max", "first", "last"});
    if (sort == Sort::number && !one_in(4))
      kind = pick<std::string>({"count", "count_distinct", "sum", "avg", "stddev", "median", "quantile"});
    std::optional<Term> term = value_of(v, kind.starts_with("count") && one_in(2) ? Sort::text : sort);
    if (kind == "count" && one_in(2)) term.reset();
    if (sort == Sort::number && fits(v + 1) && one_in(8)) {
      const Term other = scope.empty() || one_in(2) ? any_aggregate({v}, v + 1, sort) : value_of(pick(scope), sort);
      term = field(v, x) - other;
    }
    const Term whole = aggregate(kind, range, term, pick<double>({0, 0.25, 0.9, 1}));
    return one_in(4) ? named(whole, scope) : whole;
  }

  /// The same term, through a function.
  Term named(const Term& term, const Scope& scope) {
    std::string parameters, arguments;
    for (const std::size_t v : scope) {
      parameters += fmt::format("v{}: R, ", v);
      arguments += fmt::format("v{}, ", v);
    }
    const std::size_t number = scenario_.functions.size();
    scenario_.functions.push_back(fmt::format("function f{}({}) = {}", number, parameters, term.text));
    return {fmt::format("f{}({})", number, arguments), term.value};
  }

  Formula test(const Scope& scope, std::size_t v) {
    if (!fits(v)) return Generator::test(scope);
    const Sort sort = pick<Sort>({Sort::number, Sort::number, Sort::number, Sort::number, Sort::text, Sort::time});
    const Term left = any_aggregate(scope, v, sort);
    const std::string sign = any_sign();
    if (one_in(10)) return is_missing(left);
    if (sort == Sort::number && one_in(2)) return compare(left, sign, small_number());
    return compare(left, sign,
                   scope.empty() || one_in(4) ? any_aggregate(scope, v, sort) : value_of(pick(scope), sort));
  }

  Formula test(const Scope& scope) override {
    return one_in(4) ? Generator::test(scope) : test(scope, first_aggregated);
  }

  Formula constraint() override {
    if (one_in(8)) return test({});
    if (crowded_ || one_in(2)) return quantify(true, {}, [this](const Scope& scope) { return test(scope); });
    return one_in(2) ? join_shaped() : any_formula({}, 4);
  }
};

}  // namespace naive
