#include "runtime/delivery.hpp"

#include <algorithm>
#include <cassert>
#include <unordered_set>

#include "ops/violations.hpp"

namespace infuse::runtime {
namespace {

template <typename Result>
void give(Result result, const std::function<void(const Result&)>& taker, std::vector<Result>& otherwise) {
  if (taker) {
    taker(result);
  } else {
    otherwise.push_back(std::move(result));
  }
}

}  // namespace

Delivery::Delivery(const Rules& rules, const plan::Plan& plan, const Options& options,
                   const ops::ExecutionContext& execution, const base::Tuning& tuning, alarm::Trace trace)
    : rules_(rules),
      all_violations_(options.all_violations),
      max_violations_(execution.max_violations),
      cancellation_(execution.cancellation),
      in_step_readers_(plan, execution, tuning, std::move(trace)),
      alarms_(rules, plan, in_step_readers_,
              [this](AlarmEvent event) { give(std::move(event), sink_.on_alarm, outcome_.alarms); }) {
  for (const ConstraintInfo& constraint : rules.constraints()) counts_.push_back({constraint.name});
}

/// The constraints that find doubts are numbered after the declared ones, so their events come last.
alarm::Alarms::Events Delivery::without_doubts(alarm::Alarms::Events events) const {
  return {events.begin(), std::ranges::lower_bound(events, counts_.size(), {}, &ops::LinkEvent::constraint)};
}

void Delivery::events(const window::LogPart& part, std::span<const ops::LinkEvent* const> with_doubts) {
  const std::uint32_t step = with_doubts.front()->step;
  assert(with_doubts.back()->step == step && step < part.instants.size());
  const alarm::Alarms::Events events = without_doubts(with_doubts);
  give_verdicts_and_refusals(part, step);
  if (!alarms_.empty()) alarms_.pass_until(step, part.instants[step], part);
  in_step_readers_.trace(step + 1);
  for (const ops::LinkEvent* event : events) {
    ++(event->raised ? counts_[event->constraint].raised : counts_[event->constraint].cleared);
    if (event->raised) {
      ++standing_;
    } else {
      --standing_;
    }
  }
  if (standing_ > max_violations_) throw TooManyViolations{worst().name, max_violations_};
  for (const ops::LinkEvent* event : events) {
    cancellation_.count();
    if (!all_violations_ && alarms_.has_alarm_on(event->constraint)) continue;
    give(Event{event->raised ? Event::Kind::raised : Event::Kind::cleared, part.earlier_steps + step + 1,
               window::unless_unset(part.instants[step]), ops::violation_of(*event, rules_)},
         sink_.on_event, outcome_.events);
  }
  if (!alarms_.empty()) alarms_.take(with_doubts, part);
}

std::vector<std::uint64_t> Delivery::resume(const window::LogPart& part, alarm::Alarms::Events with_doubts,
                                            const state::State& state, const Before* before) {
  const alarm::Alarms::Events standing = without_doubts(with_doubts);
  start(part, nullptr, {});
  first_refusal_ = state.first_refusal;
  standing_ = standing.size();
  for (const ops::LinkEvent* event : standing) ++counts_[event->constraint].raised;
  if (standing_ > max_violations_) throw TooManyViolations{worst().name, max_violations_};
  const std::vector<bool> is_new = before ? give_changes(part, standing, *before) : std::vector<bool>(standing.size());
  std::vector<std::uint64_t> fresh(counts_.size());
  for (std::size_t i = 0; i < standing.size(); ++i) fresh[standing[i]->constraint] += is_new[i] ? 1 : 0;
  alarms_.resume(with_doubts, is_new, part);
  finish(part);
  return fresh;
}

/// Returns which are new. The constraints that were removed come first.
std::vector<bool> Delivery::give_changes(const window::LogPart& part, alarm::Alarms::Events standing,
                                         const Before& before) {
  const std::uint64_t step = part.earlier_steps + 1;
  const std::optional<Time> time = window::unless_unset(part.clock);
  std::unordered_multiset<Violation> gone{before.violations.begin(), before.violations.end()};
  std::vector<bool> is_new;
  std::vector<Event> raisings;
  for (const ops::LinkEvent* event : standing) {
    Violation violation = ops::violation_of(*event, rules_);
    is_new.push_back(!gone.extract(violation));
    if (is_new.back()) raisings.push_back({Event::Kind::raised, step, time, std::move(violation)});
  }
  std::map<std::string_view, std::size_t> ranks;
  for (const ConstraintInfo& constraint : rules_.constraints()) ranks.emplace(constraint.name, ranks.size() + 1);
  std::multimap<std::size_t, Event> events;
  const auto add = [&](Event event) {
    const std::string& name = event.violation.constraint();
    const std::span<const AlarmInfo> alarms = detail::Access::rules(event.violation).alarms();
    if (all_violations_ || std::ranges::count(alarms, name, &AlarmInfo::constraint) == 0)
      events.emplace(ranks[name], std::move(event));
  };
  for (const Violation& violation : before.violations) {
    if (gone.extract(violation)) add({Event::Kind::cleared, step, time, violation});
  }
  for (Event& raising : raisings) add(std::move(raising));
  for (auto& [rank, event] : events) give(std::move(event), sink_.on_event, outcome_.events);
  for (const Alarm& alarm : before.alarms)
    give(AlarmEvent{AlarmEvent::Kind::closed, step, time, alarm, before.cause}, sink_.on_alarm, outcome_.alarms);
  return is_new;
}

/// It gives those that came after no more than so many of the part's steps.
void Delivery::give_verdicts_and_refusals(const window::LogPart& part, std::size_t steps) {
  for (; !verdicts_.empty() && verdicts_.front().steps <= steps; verdicts_ = verdicts_.subspan(1)) {
    give_refusals(part, steps);
    ++verdicts_given_;
    auto& [kind, steps_before, instant, element, cause, followers] = verdicts_.front();
    if (!alarms_.empty()) alarms_.pass_until(steps_before, instant, part);
    in_step_readers_.trace(steps_before);
    dropped_ += kind == Verdict::Kind::dropped ? 1 : 0;
    withdrawn_ += kind == Verdict::Kind::withdrawn ? 1 : 0;
    if (cause) ++counts_[static_cast<std::size_t>(&detail::Access::info(*cause) - rules_.constraints().data())].dropped;
    give(Verdict{kind, part.earlier_steps + steps_before, window::unless_unset(instant),
                 detail::Access::make<Record>(*element, rules_), std::move(cause), followers},
         sink_.on_verdict, outcome_.verdicts);
  }
  give_refusals(part, steps);
}

void Delivery::finish(const window::LogPart& part) {
  give_verdicts_and_refusals(part, part.instants.size());
  if (!alarms_.empty()) alarms_.pass_until(part.instants.size(), part.clock, part);
  in_step_readers_.trace(part.instants.size());
  if (!part.for_messages.empty()) in_step_readers_.scope_for_messages(part.instants.size());
}

/// It gives those that came after no more than so many steps, and before the next verdict.
void Delivery::give_refusals(const window::LogPart& part, std::size_t steps) {
  for (; refusals_given_ < refusals_.size(); ++refusals_given_) {
    auto& [refusal, steps_before, verdicts_before, instant] = refusals_[refusals_given_];
    if (steps_before > steps || verdicts_before > verdicts_given_) return;
    if (!alarms_.empty()) alarms_.pass_until(steps_before, instant, part);
    const bool is_first = !first_refusal_ || (is_malformed(refusal) && !is_malformed(*first_refusal_));
    if (is_first && refusal.reason != Refusal::Reason::retired) {
      first_refusal_ = refusal;

      // Snapshots hold it, and have one reason for all that is malformed.
      if (is_malformed(refusal)) first_refusal_->reason = Refusal::Reason::bad_field;
    }
    give(std::move(refusal), sink_.on_refusal, outcome_.refusals);
  }
}

void Delivery::errors(std::vector<PredicateError> errors) {
  for (PredicateError& error : errors) give(std::move(error), sink_.on_error, outcome_.errors);
}

const ConstraintStats& Delivery::worst() const {
  return *std::ranges::max_element(counts_, {},
                                   [](const ConstraintStats& counts) { return counts.raised - counts.cleared; });
}

}  // namespace infuse::runtime
