#include "expr/clock.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/calendar.hpp"
#include "base/values.hpp"
#include "expr/term.hpp"
#include "language/clock_tests.hpp"

namespace infuse::expr {
namespace {

using language::Expr;
using language::Op;

/// No record has a later time.
constexpr Time last_instant = std::chrono::sys_days{std::chrono::year{10'000} / 1 / 1} - Duration{1};

/// A term or a test, as it will be at some time.
auto at_time(Time time, const auto& compiled, const Scope& scope) {
  scope.clock->shown = time;
  return compiled(scope);
}

/// The first instant after `from`, and up to `until`, at which the term stands otherwise to the bound. The term must
/// move one way between those.
std::optional<Time> crossing(const Term& term, Value bound, Time from, Time until, const Scope& scope) {
  const Value first = at_time(from, term, scope);
  const std::partial_ordering order = base::compare(first, bound);
  const auto differs = [&](Time time) { return base::compare(at_time(time, term, scope), bound) != order; };
  if (until <= from || order == std::partial_ordering::unordered || !differs(until)) return std::nullopt;

  Time same = from;
  Time different = until;
  const auto probe = [&](Time time) {
    if (time > same && time < different) (differs(time) ? different : same) = time;
  };

  // Most terms are straight lines, so the first guess is right to a microsecond.
  constexpr Duration stride = std::chrono::days{1};
  const double rise = base::number(at_time(from + stride, term, scope)) - base::number(first);
  const double guess = (base::number(bound) - base::number(first)) / rise * static_cast<double>(stride.count());
  if (guess >= 0 && guess < static_cast<double>((until - from).count())) {
    for (const int offset : {0, -1, 1}) probe(from + Duration{std::llround(guess) + offset});
  }

  while (different - same > Duration{1}) probe(same + (different - same) / 2);
  return different;
}

/// A comparison with `now` on one side.
class Comparison {
 public:
  explicit Comparison(const Expr& test)
      : Comparison(test.operands[reads_now(test.operands[0]) ? 0 : 1],
                   test.operands[reads_now(test.operands[0]) ? 1 : 0]) {}

  /// The next instant at which the comparison might change.
  [[nodiscard]] std::optional<Time> next_candidate(Time from, const Scope& scope) const {
    const std::optional<Time> turn = inside_abs_ ? crossing(*inside_abs_, 0, from, last_instant, scope) : std::nullopt;
    const std::optional<Time> change =
        crossing(moving_, fixed_(scope), from, turn ? *turn - Duration{1} : last_instant, scope);
    return change ? change : turn;
  }

 private:
  Comparison(const Expr& moving, const Expr& fixed) : moving_(moving), fixed_(fixed) {
    for (const Expr* part = &moving; part->op != Op::now;
         part = &*std::ranges::find_if(part->operands, language::reads_now)) {
      if (part->op == Op::abs) inside_abs_.emplace(part->operands.front());
    }
  }

  Term moving_;
  Term fixed_;
  std::optional<Term> inside_abs_;  // The moving side turns round where this passes zero.
};

/// A calendar function of `now`.
class CalendarPart {
 public:
  explicit CalendarPart(const Expr& call)
      : part_(call.op),
        time_(call.operands[0]),
        zone_(call.operands.size() == 1 ? absl::UTCTimeZone() : base::find_zone(call.operands[1].text).value()) {}

  /// The next instant at which its value might change.
  [[nodiscard]] std::optional<Time> next_candidate(Time from, const Scope& scope) const {
    const Value value = base::as_type(at_time(from, time_, scope), Type::time);
    if (value.missing() || !base::is_in_calendar(value.get<Time>())) return std::nullopt;

    const absl::Time time = base::to_absl(value.get<Time>());
    const absl::TimeZone::CivilInfo local = zone_.At(time);
    absl::Duration wait = absl::Seconds(start_of_next(local.cs) - local.cs) - local.subsecond;
    if (absl::TimeZone::CivilTransition shift; zone_.NextTransition(time, &shift))
      wait = std::min(wait, zone_.At(shift.to).trans - time);
    return from + std::max(Duration{absl::ToInt64Microseconds(wait)}, Duration{1});
  }

 private:
  [[nodiscard]] absl::CivilSecond start_of_next(absl::CivilSecond local) const {
    if (part_ == Op::year) return absl::CivilYear{local} + 1;
    if (part_ == Op::month) return absl::CivilMonth{local} + 1;
    if (part_ == Op::hour) return absl::CivilHour{local} + 1;
    if (part_ == Op::minute) return absl::CivilMinute{local} + 1;
    return absl::CivilDay{local} + 1;
  }

  Op part_;
  Term time_;
  absl::TimeZone zone_;
};

class TimedTest {
 public:
  explicit TimedTest(const Expr& test) : test_(compile_test(test)), variables_(language::listed(free_variables(test))) {
    for (const Expr* call : language::calendars_of_now(test)) calendar_parts_.emplace_back(*call);
    if (calendar_parts_.empty()) comparison_.emplace(test);
    is_same_for_all_ = !comparison_ && variables_.empty() && !has_subquery(test) && !contains(test, Op::timed);
  }

  bool operator()(const Scope& scope) const {
    // A test around this one may be trying a later time, but this one tells its own changes.
    Clock& clock = *scope.clock;
    const Value shown_before = std::exchange(clock.shown, clock.now);
    const bool holds = test_(scope);

    if (ChangeListener* const listener = clock.now ? std::exchange(clock.listener, nullptr) : nullptr) {
      const std::optional<Time> change = is_same_for_all_ ? shared_change(holds, scope) : next_change(holds, scope);
      if (change) listener->expect(subject(scope), {*change, !comparison_});
      clock.listener = listener;
    }
    clock.shown = shown_before;
    return holds;
  }

 private:
  [[nodiscard]] std::optional<Time> next_candidate(Time from, const Scope& scope) const {
    if (comparison_) return comparison_->next_candidate(from, scope);
    std::optional<Time> first;
    for (const CalendarPart& part : calendar_parts_) {
      const std::optional<Time> own = part.next_candidate(from, scope);
      if (own && (!first || own < first)) first = own;
    }
    return first;
  }

  /// A calendar can have very many instants at which nothing changes. After a number of those it gives the last, and
  /// the search goes on from there in due course.
  [[nodiscard]] std::optional<Time> next_change(bool holds, const Scope& scope) const {
    constexpr int minutes_of_a_week = 7 * 24 * 60;
    constexpr int few = 64;
    std::optional<Time> time = scope.clock->now;
    for (int tried = 0; tried < (is_same_for_all_ ? minutes_of_a_week : few); ++tried) {
      time = next_candidate(*time, scope);
      if (!time || at_time(*time, test_, scope) != holds) break;
    }
    return time;
  }

  [[nodiscard]] std::optional<Time> shared_change(bool holds, const Scope& scope) const {
    Time& known = scope.clock->known_changes.try_emplace(this, Time::min()).first->second;
    if (known <= scope.clock->now) known = next_change(holds, scope).value_or(Time::max());
    return known == Time::max() ? std::nullopt : std::optional{known};
  }

  /// Any of the elements would do. The newest pushed one is the likeliest to leave before the change comes.
  [[nodiscard]] const base::Element* subject(const Scope& scope) const {
    if (variables_.empty()) return nullptr;
    const auto rank = [&scope](std::uint32_t variable) {
      return std::pair{!scope.bound[variable]->managed, scope.bound[variable]->arrival};
    };
    return scope.bound[std::ranges::max(variables_, {}, rank)];
  }

  Test test_;
  std::vector<std::uint32_t> variables_;
  std::optional<Comparison> comparison_;
  std::vector<CalendarPart> calendar_parts_;
  bool is_same_for_all_ = false;
};

}  // namespace

Test compile_timed(const Expr& timed) { return TimedTest{timed.operands.front()}; }

}  // namespace infuse::expr
