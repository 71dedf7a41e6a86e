#include "plan/silence.hpp"

#include "base/values.hpp"
#include "syntax/units.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

constexpr Duration guessed_window = std::chrono::seconds{30};

bool is_count(const Expr& term) {
  return term.op == Op::aggregate &&
         (term.kind() == language::Aggregate::count || term.kind() == language::Aggregate::count_distinct);
}

/// Gathers the variables whose records the formula needs enough of, so that their expiry can make it false.
void gather_witnesses(const Expr& formula, language::Variables& witnesses) {
  if (formula.op == Op::exists) witnesses |= language::only(formula.variable);
  if (formula.is_connective() || formula.is_quantifier()) {
    for (const Expr& operand : formula.operands) gather_witnesses(operand, witnesses);
  } else if (formula.is_comparison()) {
    for (const std::size_t side : {0, 1}) {
      const bool is_upper_side = !formula.is_ordering() || is_at_most(formula.op) == (side == 1);
      if (is_upper_side && is_count(formula.operands[side]))
        witnesses |= language::only(formula.operands[side].variable);
    }
  }
}

/// The window of a heartbeat that is written as a recent record that must exist.
std::optional<Duration> window_of_witnesses(const language::Constraint& constraint, const language::Program& program) {
  const auto window_of = [&](std::uint32_t variable) -> const language::Window& {
    return program.contexts[constraint.variables[variable].context].window;
  };
  language::Variables witnesses = 0;
  gather_witnesses(constraint.formula, witnesses);
  std::optional<Duration> longest;
  for (const std::uint32_t variable : language::listed(witnesses))
    longest = std::max(longest, window_of(variable).keep);

  // Whoever is silent must still be known once the window has passed, or a delay would lose the alarm.
  const auto outlasts_it = [&](std::uint32_t variable) {
    const language::Window& window = window_of(variable);
    return !window.momentary && window.after == Duration::zero() && (!window.keep || window.keep > longest);
  };
  return std::ranges::all_of(language::listed(links_of(constraint)), outlasts_it) ? longest : std::nullopt;
}

/// Whether the term is the time of a pushed record, or an aggregate of such times.
bool is_time_heard(const Expr& term, const language::Constraint& constraint, const language::Program& program) {
  if (term.op == Op::aggregate) return is_time_heard(term.operands[1], constraint, program);
  if (term.op != Op::field) return false;
  const ContextInfo& context = program.context_infos[constraint.variables[term.variable].context];
  return !context.managed && context.record->time_field() == term.index;
}

struct Timeout {
  const Expr* start;
  const Expr* length;
};

/// Takes apart `now - start < length`, `now - length < start` and `now < start + length`, written either way round.
std::optional<Timeout> timeout_in(const Expr& test) {
  if (!test.is_ordering()) return std::nullopt;
  const Expr& lesser = test.operands[is_at_most(test.op) ? 0 : 1];
  const Expr& greater = test.operands[is_at_most(test.op) ? 1 : 0];

  const auto of = [](const Expr& a, const Expr& b) { return a.type == Type::time ? Timeout{&a, &b} : Timeout{&b, &a}; };
  if (lesser.op == Op::subtract && lesser.operands[0].op == Op::now) return of(lesser.operands[1], greater);
  if (lesser.op == Op::now && greater.op == Op::add) return of(greater.operands[0], greater.operands[1]);
  return std::nullopt;
}

void gather_timeouts(const Expr& formula, std::vector<Timeout>& timeouts) {
  if (formula.op == Op::timed) {
    if (const std::optional<Timeout> timeout = timeout_in(formula.operands.front())) timeouts.push_back(*timeout);
  } else if (formula.is_connective() || formula.is_quantifier()) {
    for (const Expr& operand : formula.operands) gather_timeouts(operand, timeouts);
  }
}

}  // namespace

Duration Silence::window_for(const expr::Scope& violation) const {
  std::optional<Duration> longest;
  for (const expr::Term& term : own_windows)
    longest = std::max(longest, base::as_type(term(violation), Type::duration).get<std::optional<Duration>>());
  return std::clamp(longest.value_or(window), Duration::zero(), syntax::max_duration);
}

std::optional<Silence> silence_of(const language::Constraint& constraint, const language::Program& program) {
  std::vector<Timeout> timeouts;
  gather_timeouts(constraint.formula, timeouts);

  std::optional<Silence> silence;
  for (const auto [start, length] : timeouts) {
    if (!is_time_heard(*start, constraint, program) || !is_plain(*length)) continue;
    if (!silence) silence.emplace();

    const expr::Term& term = silence->own_windows.emplace_back(*length);
    const Value fixed = is_constant(*length) ? base::as_type(term(expr::Scope{}), Type::duration) : Value{};
    silence->window = std::max(silence->window, fixed.get<std::optional<Duration>>().value_or(guessed_window));
  }
  if (silence) return silence;

  const std::optional<Duration> window = window_of_witnesses(constraint, program);
  return window ? std::optional{Silence{*window}} : std::nullopt;
}

}  // namespace infuse::plan
