#include "diagnose/contradictions.hpp"

#include <fmt/format.h>

#include <deque>

#include "expr/test.hpp"
#include "expr/threshold.hpp"
#include "plan/guards.hpp"

namespace infuse::diagnose {
namespace {

using expr::Threshold;
using language::Expr;
using language::Op;
using Cause = std::optional<std::string>;

/// A case with more tests than this, or more choices, is taken to be possible.
constexpr std::size_t max_facts = 64, max_depth = 32, max_fact_size = 200;

/// Whether no value meets both.
bool exclude_each_other(const Threshold& a, const Threshold& b) {
  const auto is_floor = [](const Threshold& one) { return !is_at_most(one.op); };
  const auto is_ceiling = [](const Threshold& one) { return is_at_most(one.op) || one.op == Op::equal; };
  const auto crossed = [&](const Threshold& low, const Threshold& high) {
    const std::partial_ordering order = base::compare(low.value(), high.value());
    return is_floor(low) && is_ceiling(high) &&
           (order > 0 || (order == 0 && (low.op == Op::greater || high.op == Op::less)));
  };
  return a.subject == b.subject && (crossed(a, b) || crossed(b, a));
}

/// That of a hidden field's term. It is missing if there is none.
Value least_value(const Expr& term, const RecordInfo& record) {
  using language::Aggregate;
  if (term.op == Op::run) return 1;
  if (term.op == Op::held || term.op == Op::since) return 0;

  // A record that is older than the newest of its series has no step.
  if (term.op == Op::step)
    return term.operands[0].op == Op::field && term.operands[0].index == record.time_field() ? Value{0} : Value{};
  if (term.op != Op::over && term.op != Op::over_last && term.op != Op::around) return {};

  if (term.op == Op::over_last && term.kind() == Aggregate::count) return term.whole;
  constexpr std::array never_negative{Aggregate::count, Aggregate::count_distinct, Aggregate::stddev, Aggregate::mad};
  return std::ranges::count(never_negative, term.kind()) > 0 ? Value{0} : Value{};
}

/// A test that is taken to be true.
struct Fact {
  const Expr* written;
  Expr test;
  Expr opposite;
  std::optional<Threshold> threshold;
};

/// One way for a formula to be true, as far as it has been followed.
struct Case {
  std::vector<const Expr*> open;
  std::vector<const Expr*> choices;
  std::vector<const Fact*> facts;
  std::optional<std::uint32_t> pushed;  // a variable over a record type
};

class Prover {
 public:
  Prover(const language::Constraint& constraint, const language::Program& program, std::ptrdiff_t& budget)
      : constraint_(constraint), program_(program), budget_(budget) {}

  Cause bind(std::uint32_t variable, Case& own) {
    if (window(variable).momentary && !own.pushed) own.pushed = variable;
    if (window(variable).momentary && context(*own.pushed) != context(variable)) {
      return fmt::format(
          "a variable over a record type is the one record being pushed, and that is never both {} and {}; name a "
          "context",
          program_.context_infos[context(*own.pushed)].name, program_.context_infos[context(variable)].name);
    }
    const Expr& where = program_.contexts[context(variable)].where;
    budget_ -= static_cast<std::ptrdiff_t>(budget_ < 0 ? 0 : size_of(where));
    if (budget_ >= 0) own.open.push_back(&wheres_.emplace_back(swapped(where, 0, variable)));
    return std::nullopt;
  }

  /// Takes in all the tests that it can, and then tries each side of one `or`.
  Cause refute(Case own, std::size_t depth) {
    for (std::size_t next = 0; next < own.open.size(); ++next) {
      if (--budget_ < 0) return std::nullopt;
      const Expr& formula = *own.open[next];
      if (formula.op == Op::any) {
        own.choices.push_back(&formula);
      } else if (formula.op == Op::all || formula.op == Op::exists) {
        if (Cause cause = formula.op == Op::exists ? bind(formula.variable, own) : std::nullopt) return cause;
        for (const Expr& operand : formula.operands) own.open.push_back(&operand);
      } else if (formula.op != Op::forall && own.facts.size() < max_facts && size_of(formula) <= max_fact_size) {
        if (Cause cause = assume(formula, own.facts)) return cause;
      }
    }
    if (Cause cause = one_record_twice(own.facts)) return cause;
    return own.choices.empty() || depth == max_depth ? std::nullopt : refute_each_side(std::move(own), depth);
  }

 private:
  Cause refute_each_side(Case own, std::size_t depth) {
    const Expr& choice = *own.choices.back();
    own.choices.pop_back();
    Cause first;
    for (const Expr& side : choice.operands) {
      own.open = {&side};
      budget_ -= std::ssize(own.choices);
      const Cause cause = refute(own, depth + 1);
      if (!cause) return std::nullopt;
      if (!first) first = cause;
    }
    return first.value_or("its outcome is a constant");
  }

  Cause assume(const Expr& test, std::vector<const Fact*>& facts) {
    budget_ -= static_cast<std::ptrdiff_t>(size_of(test) + facts.size());
    if (is_constant(test))
      return expr::compile_test(test)(expr::Scope{}) ? Cause{} : fmt::format("{} is never true", spelt(test));
    const Expr usual = canonical(test);
    const Fact& fact = facts_.emplace_back(Fact{&test, usual, canonical(negation(test)), Threshold::of(usual, true)});
    for (const Fact* other : facts) {
      if (other->test == fact.opposite ||
          (fact.threshold && other->threshold && exclude_each_other(*fact.threshold, *other->threshold)))
        return fmt::format("{} and {} cannot both be true", spelt(*other->written), spelt(test));
    }
    facts.push_back(&fact);
    if (Cause cause = below_least_value(fact)) return cause;
    return gap_past_window(fact);
  }

  [[nodiscard]] Cause below_least_value(const Fact& fact) const {
    if (!fact.threshold || fact.threshold->subject.op != Op::field) return std::nullopt;
    const Expr& subject = fact.threshold->subject;
    const std::size_t type = program_.type_of(context(subject.variable));
    if (subject.index < language::first_hidden(program_.records[type])) return std::nullopt;

    const Value least = least_value(program_.term_of(type, subject.index), program_.records[type]);
    const std::partial_ordering order = base::compare(fact.threshold->value(), least);
    const Op op = fact.threshold->op;
    if (!((op == Op::equal || is_at_most(op)) && order < 0) && !(op == Op::less && order == 0)) return std::nullopt;
    return fmt::format("{} is never true, as {} is at least {}", spelt(*fact.written), spelt(subject),
                       to_string(base::as_type(least, subject.type)));
  }

  /// A record is in its context from its time plus `after` until its time plus `keep`, and the clock is one for all.
  [[nodiscard]] Cause gap_past_window(const Fact& fact) const {
    if (!fact.threshold || is_at_most(fact.threshold->op)) return std::nullopt;
    const Expr& subject = fact.threshold->subject;
    const Expr& gap = subject.op == Op::abs ? subject.operands[0] : subject;
    if (gap.op != Op::subtract ||
        !std::ranges::all_of(gap.operands, [this](const Expr& end) { return is_its_time(end); }))
      return std::nullopt;
    const auto is_too_long = [&](const Expr& later, const Expr& earlier) {
      const std::optional<Duration> keep = window(earlier.variable).keep;
      return keep && base::compare(fact.threshold->value(), *keep - window(later.variable).after) >= 0;
    };
    const Expr &later = gap.operands[0], &earlier = gap.operands[1];
    if (!is_too_long(later, earlier) || (subject.op == Op::abs && !is_too_long(earlier, later))) return std::nullopt;
    return fmt::format("{} is never true, as {} keeps a record for only {}", spelt(*fact.written),
                       program_.context_infos[context(earlier.variable)].name,
                       to_string(window(earlier.variable).keep));
  }

  [[nodiscard]] Cause one_record_twice(const std::vector<const Fact*>& facts) const {
    for (const Fact* fact : facts) {
      const std::vector<std::uint32_t> pair = language::listed(free_variables(fact->test));
      if (pair.size() != 2 || context(pair[0]) != context(pair[1]) ||
          (window(pair[0]).last != 1 && !window(pair[0]).momentary))
        continue;
      const auto is_shared = [&](std::uint32_t field) {
        const auto is_it = [&](const Expr& side) { return side.op == Op::field && side.index == field; };
        return std::ranges::any_of(facts, [&](const Fact* other) {
          return other->test.op == Op::equal && std::ranges::all_of(other->test.operands, is_it) &&
                 free_variables(other->test) == free_variables(fact->test);
        });
      };
      if (!std::ranges::all_of(window(pair[0]).per, is_shared) ||
          !plan::fails_on_one_element(fact->test, pair[0], pair[1]))
        continue;
      return fmt::format("{} has one record{} at a time, so {} and {} are the same one, and {} is never true",
                         program_.context_infos[context(pair[0])].name,
                         window(pair[0]).per.empty() ? "" : " of each key", constraint_.variables[pair[0]].name,
                         constraint_.variables[pair[1]].name, spelt(*fact->written));
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_its_time(const Expr& term) const {
    if (term.op != Op::field) return false;
    const ContextInfo& info = program_.context_infos[context(term.variable)];
    return !info.managed && info.record->time_field() == term.index;
  }

  [[nodiscard]] std::uint32_t context(std::uint32_t variable) const { return constraint_.variables[variable].context; }
  [[nodiscard]] const language::Window& window(std::uint32_t variable) const {
    return program_.contexts[context(variable)].window;
  }
  [[nodiscard]] std::string spelt(const Expr& test) const { return spelling(test, program_, constraint_); }

  const language::Constraint& constraint_;
  const language::Program& program_;
  std::ptrdiff_t& budget_;
  std::deque<Expr> wheres_;
  std::deque<Fact> facts_;
};

}  // namespace

Cause contradiction_in(const Expr& formula, language::Variables given, const language::Constraint& constraint,
                       const language::Program& program, std::ptrdiff_t& budget) {
  Prover prover{constraint, program, budget};
  Case start;
  for (const std::uint32_t variable : language::listed(given)) {
    if (prover.bind(variable, start)) return std::nullopt;
  }
  start.open.push_back(&formula);
  return prover.refute(std::move(start), 0);
}

}  // namespace infuse::diagnose
