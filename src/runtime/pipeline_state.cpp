// How a pipeline gives its state, and how a new one takes that over.
#include <numeric>
#include <set>

#include "runtime/pipeline.hpp"

namespace infuse::runtime {
namespace {

constexpr std::array totals{&Stats::records, &Stats::late,      &Stats::missed_contexts, &Stats::refused,
                            &Stats::dropped, &Stats::withdrawn, &Stats::predicate_errors};
constexpr std::array counts_of_constraint{&ConstraintStats::raised,  &ConstraintStats::cleared,
                                          &ConstraintStats::steps,   &ConstraintStats::tasks,
                                          &ConstraintStats::unknown, &ConstraintStats::dropped};

/// Counts wrap, so one may well be less than nothing for a while.
void combine(Stats& into, const Stats& other, const auto& operation) {
  for (const auto total : totals) into.*total = operation(into.*total, other.*total);
  for (std::size_t number = 0; number < other.constraints.size(); ++number) {
    for (const auto count : counts_of_constraint)
      into.constraints[number].*count = operation(into.constraints[number].*count, other.constraints[number].*count);
  }
}

}  // namespace

Stats Pipeline::stats() const {
  Stats stats = own_stats();
  combine(stats, carried_, std::plus{});
  return stats;
}

void Pipeline::count_refused(std::uint64_t pushed, std::uint64_t refused) {
  carried_.records += refused + intake_.pushed() - pushed;  // The intake is about to count `pushed` itself.
  carried_.refused += refused;
  intake_.count_from(pushed);
}

state::Coverage Pipeline::coverage() const {
  state::Coverage all = earlier_coverage_;
  all.add(detail::Access::program(rules_), plan_, stores_, counters_at_start_);
  return all;
}

std::vector<Unfilled> Pipeline::unfilled() const {
  const language::Program& program = detail::Access::program(rules_);
  std::vector<Unfilled> all;
  for (std::size_t number = 0; number < program.constraints.size(); ++number) {
    std::set<std::uint32_t> contexts;
    for (const language::Variable& variable : program.constraints[number].variables) contexts.insert(variable.context);
    for (const std::uint32_t context : contexts) {
      if (program.context_infos[context].managed && !timeline_.managed().is_filled(context))
        all.push_back({program.constraint_infos[number].name, program.context_infos[context].name});
    }
  }
  return all;
}

state::State Pipeline::state() const {
  state::State state{timeline_.contents(), stats(), intake_.pushed(), delivery_.first_refusal()};
  state.too_late = timeline_.fed().too_late();
  state.coverage = coverage();
  state.live_times = timeline_.jump_guard().live_times();
  delivery_.alarms().add_to(state);
  if (resolver_) resolver_->add_to(state);
  for (std::uint32_t number = 0; number < rules_.constraints().size() + plan_.doubts.size(); ++number) {
    for (const ops::LinkEvent& raising : standing(number)) {
      for (const ops::Assignment& bound : raising.link) state.blamed.push_back(bound.element->arrival);
    }
  }
  std::ranges::sort(state.blamed);
  state.blamed.erase(std::unique(state.blamed.begin(), state.blamed.end()), state.blamed.end());
  std::vector<base::Element*>& gone = state.contents.gone;
  std::ranges::sort(gone, {}, &base::Element::arrival);
  gone.erase(std::unique(gone.begin(), gone.end()), gone.end());
  return state;
}

Outcome Pipeline::resume(state::State& state, const Before* before) {
  const state::Contents& contents = state.contents;
  const bool makes_step = before || state.counts.steps > 0 || !contents.live.empty();
  const std::uint64_t earlier_steps = before ? state.counts.steps : std::max<std::uint64_t>(state.counts.steps, 1) - 1;
  if (!resolver_ && (!contents.holds.empty() || !contents.look_aheads.empty())) start_resolving();
  intake_.count_from(state.pushed);
  timeline_.resume(contents, earlier_steps, makes_step);
  if (resolver_) resolver_->resume_causes(state);
  timeline_.fed().resume_too_late(state.too_late);
  timeline_.jump_guard().set_live_times(state.live_times);
  earlier_coverage_ = state.coverage;
  counters_at_start_ = stores_.counters();
  delivery_.alarms().resume_keys(state);
  if (!before && (state.blames_doubts || plan_.doubts.empty())) execution_.blamed = &state.blamed;
  if (resolver_ && makes_step) resolver_->check_step();

  std::vector<std::uint64_t> fresh;
  guarded([&] {
    const std::span<base::Element* const> retired = timeline_.writer().seal_retired();
    const window::LogPart& part = timeline_.writer().seal();
    resolve::PendingResults* const pending = resolver_ ? &resolver_->seal() : nullptr;
    bool has_resumed = false;
    const auto resume_delivery = [&](alarm::Alarms::Events standing) {
      execution_.blamed = nullptr;
      has_resumed = true;
      fresh = delivery_.resume(part, standing, state, before);
    };
    if (columns_) {
      const std::vector<ops::LinkEvent> events = columns_->standing(std::nullopt);
      std::vector<const ops::LinkEvent*> pointers(events.size());
      std::iota(pointers.begin(), pointers.end(), events.data());
      resume_delivery(pointers);
      columns_->watch_alarms();
    } else if (makes_step) {
      std::uint64_t standing = 0;
      for (const ConstraintStats& own : state.counts.constraints) standing += own.raised - own.cleared;
      operators_.reserve_events(std::min<std::uint64_t>(standing, Options{}.max_violations.value()));
      operators_.check(part, pending, resume_delivery, {});
      operators_.release_events();
    }
    if (!has_resumed) resume_delivery({});
    for (base::Element* element : retired) stores_.recycle(element);
    for (base::Element* element : contents.gone) stores_.recycle(element);
    if (!before) externs_.take_failures();
  });

  carried_ = state.counts;
  carried_.constraints = delivery_.counts();
  std::map<std::string_view, const ConstraintStats*> earlier;
  for (const ConstraintStats& counts : state.counts.constraints) earlier[counts.name] = &counts;
  for (std::size_t number = 0; ConstraintStats & counts : carried_.constraints) {
    const std::uint64_t standing = counts.raised;
    if (const auto known = earlier.find(counts.name); known != earlier.end()) {
      counts = *known->second;
      counts.raised = std::max(counts.raised + fresh[number], standing);
    }
    counts.cleared = counts.raised - standing;
    ++number;
  }
  combine(carried_, own_stats(), std::minus{});
  return resolve(makes_step);
}

}  // namespace infuse::runtime
