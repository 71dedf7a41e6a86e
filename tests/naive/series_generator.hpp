// Scenarios with series terms, checks, terms that look ahead, and `now`.
#pragma once

#include <map>
#include <ranges>

#include "naive/generator.hpp"
#include "naive/history.hpp"
#include "naive/series_terms.hpp"

namespace naive {

class SeriesGenerator final : public Generator {
 public:
  using Generator::Generator;

 private:
  /// The record that a term is about, and how its fields are written.
  struct Subject {
    std::size_t variable = 0;
    const char* prefix = nullptr;
    std::optional<Field> checked;
  };

  Term own_number(const Subject& subject) {
    if (subject.checked && !one_in(4)) return {"value", field(0, *subject.checked).value};
    return field(subject.variable, any_number(), subject.prefix);
  }

  Whole any_span() { return (1 + whole_below(8)) * second / 2; }
  Term span_term() {
    const Whole span = any_span() - second / 2;
    return literal(fmt::format("{}us", span), span);
  }

  std::string any_aggregate() {
    return pick<std::string>({"count", "count_distinct", "sum", "avg", "stddev", "min", "max", "first", "last",
                              "median", "quantile", "mad", "slope"});
  }

  Term argument(const Subject& subject, bool may_nest) {
    if (may_nest && one_in(5)) return series_number(subject, false);
    const Term number = own_number(subject);
    return one_in(6) ? number + own_number(subject) : number;
  }

  Term series_number(const Subject& subject, bool may_nest = true) {
    const std::size_t v = subject.variable;
    const Term term = argument(subject, may_nest);
    const Whole span = any_span();
    switch (below(7)) {
      case 0:
      case 1:
        return over(may_nest ? any_aggregate() : "max", v, term, span);
      case 2: {
        const std::size_t count = 1 + below(4);
        return over_last(may_nest ? any_aggregate() : "median", v, term, count);
      }
      case 3:
        return over(may_nest && one_in(2) ? "time_avg" : "increase", v, term, span);
      default:
        return since_last_value(pick<std::string>({"before", "latest", "step", "rate", "run"}), v, term);
    }
  }

  Term series_text(const Subject& subject) {
    const Term text = field(subject.variable, name, subject.prefix);
    if (one_in(2)) return since_last_value(one_in(2) ? "before" : "latest", subject.variable, text);
    const Whole span = any_span();
    return over(pick<std::string>({"min", "max", "first"}), subject.variable, text, span);
  }

  Term series_duration(const Subject& subject) {
    if (one_in(3)) return since_last_value("step", subject.variable, field(subject.variable, at, subject.prefix));
    const Formula condition = unary(subject.variable, subject.prefix);
    return one_in(2) ? held(subject.variable, condition) : since(subject.variable, condition);
  }

  /// The last bit of a slope or a deviation depends on how it is worked out, so no limit is a value that they take.
  Formula within_limit(const Term& term) {
    if (one_in(8)) return is_missing(term);
    const std::string sign = any_sign();
    const bool is_inexact =
        term.text.find("slope") != std::string::npos || term.text.find("stddev") != std::string::npos;
    return compare(term, sign,
                   is_inexact ? pick<Term>({literal("0.3701", 0.3701), literal("-0.1301", -0.1301)}) : small_number());
  }

  Formula series_test(const Subject& subject) {
    const std::string sign = any_sign();
    if (one_in(8)) return compare(series_text(subject), sign, field(subject.variable, name, subject.prefix));
    if (!one_in(4)) return within_limit(series_number(subject));
    const Term duration = series_duration(subject);
    return compare(duration, sign, span_term());
  }

  Formula look_ahead_test(const Subject& subject, std::optional<Whole>& longest) {
    const Whole reach = any_span() - second / 2;
    longest = std::max(longest.value_or(0), reach);
    if (one_in(8)) {
      const Term text = field(0, name, subject.prefix);
      return compare(one_in(2) ? next_within(0, text, reach) : around("max", 0, text, reach), "==", text);
    }
    const Term term = argument(subject, true);
    return within_limit(one_in(3) ? next_within(0, term, reach) : around(any_aggregate(), 0, term, reach));
  }

  /// Each of these changes at a multiple of half a second, or one microsecond after it.
  Formula clock_test(const Scope& scope) {
    const Term now{"now", [](const Rows& rows) { return rows.world->clock ? Cell{*rows.world->clock} : Cell{}; }};
    const std::string sign = any_sign();
    const Term span = span_term();
    if (scope.empty() || one_in(5)) {
      const auto parity = [](const Cell& time) {
        return Cell{(std::get<Whole>(time) + 60 * second) / (60 * second) % 2};
      };
      const Whole shift = (30 + whole_below(30)) * second;
      const Term odd_minute = apply("(1 - minute({}) % 2)", parity, now + literal(fmt::format("{}us", shift), shift));
      return compare(odd_minute, sign, scope.empty() || one_in(2) ? literal("1", Whole{1}) : field(pick(scope), count));
    }

    const Term time = field(pick(scope), at);
    switch (below(4)) {
      case 0:
        return compare(seconds(now - time), sign, field(pick(scope), count));
      case 1:
        return compare(time + span, sign, now);
      case 2:
        return compare(abs(now - (time + literal("3s", 3 * second))), at_most(), span);
      default:
        return compare(now - time, sign, span);
    }
  }

  void add_fields() override {
    scenario_.has_series_terms = true;
    scenario_.series_per = pick<std::optional<Field>>({std::nullopt, key, key, flag, name});
    if (one_in(3)) scenario_.series_keep = (2 + whole_below(6)) * second;
    reads_now_ = one_in(3);

    const Subject subject{0, ""};
    const auto as_real = [](const Cell& cell) { return Cell{real(cell)}; };
    std::vector<Term> computed{apply("{}", as_real, series_number(subject, false))};
    computed.push_back(since_last_value("run", 0, field(0, any_number(), "")));
    computed.push_back(series_text(subject));
    const Formula rising = compare(since_last_value("step", 0, field(0, level, "")), ">", literal("0", Whole{0}));
    computed.push_back({rising.text, [rising](const Rows& rows) {
                          const std::optional<bool> holds = truth(rising, rows);
                          return holds ? Cell{Whole{*holds}} : Cell{};
                        }});
    scenario_.computed = std::move(computed);
  }

  Field any_number() override {
    return scenario_.computed.empty() || !one_in(4) ? Generator::any_number() : pick<Field>({level, streak});
  }

  std::size_t any_range() override {
    const std::size_t range = variables_ == 1 && one_in(4) ? scenario_.contexts.size() : below(3);
    is_pushed_[variables_ - 1] = range == scenario_.contexts.size() || !scenario_.contexts[range].managed;
    return range;
  }

  Formula test(const Scope& scope) override {
    if (reads_now_ && one_in(2)) return clock_test(scope);
    if (scope.empty() || one_in(4)) return Generator::test(scope);
    const std::size_t v = pick(scope);
    return is_pushed_[v] ? series_test({v}) : Generator::test(scope);
  }

  /// A part of a test, or of a constraint that looks ahead.
  Formula about_one_record(const Subject& subject, std::optional<Whole>& reach, bool looks_ahead) {
    if (looks_ahead) return look_ahead_test(subject, reach);
    if (!one_in(3)) return one_in(3) ? within_limit(own_number(subject)) : series_test(subject);

    const std::size_t context = below(3);
    const Range range{8, context, scenario_.name_of(context)};
    const Term own = own_number(subject);
    if (one_in(2) || !subject.checked)
      return compare(own, "<=", aggregate(one_in(2) ? "mad" : "max", range, field(8, x), 0));
    return quantify(one_in(2), {0},
                    [&](const Scope& scope) { return compare(field(scope.back(), x), any_sign(), own); });
  }

  Formula each_record(const Subject& subject, bool looks_ahead) {
    variables_ = 1;
    Formula whole{.kind = Formula::Kind::forall};
    Formula body = about_one_record(subject, whole.reach, looks_ahead);
    if (one_in(2)) {
      Formula other = about_one_record(subject, whole.reach, looks_ahead && one_in(2));
      if (looks_ahead && one_in(2)) std::swap(body, other);
      body = pick<Formula (*)(Formula, Formula)>({both, either, implies})(std::move(body), std::move(other));
    }
    whole.text = subject.checked ? body.text : "forall v0 in R: " + body.text;
    whole.context = scenario_.contexts.size() + (looks_ahead ? 1 : 0);
    whole.parts = {std::move(body)};
    return whole;
  }

  Formula check() {
    const Field checked = pick<Field>({x, x, count});
    Formula whole = each_record({0, "", checked}, one_in(3));
    whole.check = {checked, one_in(3)};

    const auto asks_for = [&](const char* word) {
      return whole.text.find(fmt::format("missing({})", word)) != std::string::npos;
    };
    const Formula is_tested = asks_for("value") || asks_for(field_names[checked])
                                  ? Formula{.test = [](const Rows&) { return true; }}
                                  : negated(is_missing(field(0, checked)));
    whole.parts = {implies(is_tested, whole.parts[0])};
    return whole;
  }

  Formula constraint() override {
    if (one_in(reads_now_ ? 5 : 2)) return check();
    if (one_in(5)) return each_record({}, true);
    if (one_in(2)) return quantify(true, {}, [this](const Scope& scope) { return test(scope); });
    return one_in(2) ? join_shaped() : any_formula({}, 4);
  }

  void finish() override {
    while (!alike_ && one_in(2)) scenario_.constraints.push_back(check());
    const auto takes_whole_records = [](const Formula& one) { return one.check || one.reach; };
    if (reads_now_ || std::ranges::any_of(scenario_.constraints, takes_whole_records))
      scenario_.step_per_change = false;
    scenario_.has_verdicts = !scenario_.step_per_change && !one_in(4);
    scenario_.max_elements.reset();

    // How far draining follows the clock is tested by example, in now_test.cpp.
    if (reads_now_) {
      scenario_.drains = false;
      scenario_.history.push_back({.kind = Action::Kind::advance, .ends_call = true});
      scenario_.history.back().row.cells[at] = now_ + whole_below(40) * second;
    }
    scenario_.settles = !scenario_.drains && !one_in(4);
  }

  bool reads_now_ = false;
  std::map<std::size_t, bool> is_pushed_;  // By variable.
};

}  // namespace naive
