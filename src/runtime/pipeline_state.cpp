// How a pipeline gives its state, and how a new one takes that over.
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

State Pipeline::state() const {
  State state{timeline_.contents(), stats(), intake_.pushed(), delivery_.first_refusal()};
  delivery_.alarms().add_to(state);
  if (referee_) referee_->add_to(state);
  for (std::uint32_t number = 0; number < rules_.constraints().size(); ++number) {
    for (const ops::LinkEvent& raising : operators_.standing(number)) {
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

Outcome Pipeline::resume(const State& state, const Before* before) {
  const store::Contents& contents = state.contents;
  const bool makes_step = before || state.counts.steps > 0 || !contents.live.empty();
  const std::uint64_t earlier_steps = before ? state.counts.steps : std::max<std::uint64_t>(state.counts.steps, 1) - 1;
  if (!referee_ && !contents.holds.empty()) start_resolving();
  intake_.count_from(state.pushed);
  timeline_.resume(contents, earlier_steps, makes_step);
  if (referee_) referee_->resume(state);
  if (!before) surroundings_.blamed = &state.blamed;
  if (referee_ && makes_step) referee_->after_step();

  std::vector<std::uint64_t> fresh;
  guarded([&] {
    const std::span<base::Element* const> retired = timeline_.ledger().seal_retired();
    const store::Part& part = timeline_.ledger().seal();
    Docket* const docket = referee_ ? &referee_->seal() : nullptr;
    std::vector<ops::LinkEvent> standing;
    const auto keep = [&standing](std::span<const ops::LinkEvent* const> events) {
      standing.reserve(events.size());
      for (const ops::LinkEvent* event : events) standing.push_back(*event);
    };
    if (makes_step) operators_.check(part, docket, keep, {});
    surroundings_.blamed = nullptr;
    fresh = delivery_.resume(part, standing, state, before);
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
