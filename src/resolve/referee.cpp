#include "resolve/referee.hpp"

#include "ops/violations.hpp"

namespace infuse::resolve {

using base::Element;
using Policy = language::Resolution::Policy;

Referee::Referee(const Rules& rules, std::span<const std::unique_ptr<ops::Operator>> operators,
                 window::DeltaWriter& writer, bool notes_passes, std::size_t enough_events)
    : rules_(rules),
      program_(detail::Access::program(rules)),
      operators_(operators),
      writer_(writer),
      notes_passes_(notes_passes),
      enough_events_(enough_events) {}

Referee::Victims Referee::after_step() {
  cause_.reset();
  const std::size_t before = open_.events.size();
  check_step();
  if (failed_) return {};
  if (open_.events.size() > before) file(std::span{open_.events}.subspan(before));
  return charges_.empty() ? Victims{} : victims_of(*charges_.begin());
}

/// A failure is kept for later, so that the steps before it are still delivered.
void Referee::check_step() {
  const bool is_first = !std::exchange(started_, true);
  for (std::size_t number = 0; number < operators_.size(); ++number) {
    std::span<const window::Delta> deltas = writer_.log().take_resolved(number);
    try {
      if (!failed_ && (is_first || !deltas.empty())) operators_[number]->check(deltas, open_.events, SIZE_MAX);
    } catch (...) {
      if (base::thread_is_cancelled()) throw;
      failed_ = true;
      open_.failure = std::current_exception();
      open_.failed_step = writer_.log().steps_in_part() - 1;
    }
  }
}

void Referee::file(std::span<const ops::LinkEvent> events) {
  const auto resolution_of = [this](const ops::LinkEvent& event) {
    return program_.constraints[event.constraint].resolution.value_or(0);
  };
  disputed_.clear();
  for (const ops::LinkEvent& event : events) {
    const auto [constraint, policy, victims] = program_.resolutions[resolution_of(event)];
    const auto is_victim = [victims = victims](const ops::Assignment& bound) {
      return (victims & language::only(bound.variable)) != 0;
    };
    if (policy == Policy::worst) {
      if (event.raised) disputed_.push_back(&event);
    } else if (std::ranges::any_of(event.link, is_victim)) {
      event.raised ? void(charges_.insert({resolution_of(event), event}))
                   : void(charges_.erase({resolution_of(event), event}));
    }
  }
  std::ranges::stable_sort(disputed_, {}, [&](const ops::LinkEvent* event) { return resolution_of(*event); });
  for (const ops::LinkEvent* raising : disputed_) disputes_.add(*raising);
}

Referee::Victims Referee::victims_of(const Charge& charge) {
  const language::Resolution& resolution = program_.resolutions[charge.resolution];
  victims_.clear();
  for (const auto& [variable, element] : charge.raising.link) {
    if ((resolution.victims & language::only(variable)) != 0) victims_.push_back(element);
  }
  if (!std::ranges::all_of(victims_, &Element::managed))
    std::erase_if(victims_, [](const Element* element) { return element->managed; });
  std::ranges::sort(victims_, {}, &Element::arrival);
  victims_.erase(std::unique(victims_.begin(), victims_.end()), victims_.end());
  cause_ = ops::violation_of(charge.raising, rules_);
  return resolution.policy == Policy::latest ? Victims{victims_}.last(1) : Victims{victims_};
}

Referee::Victims Referee::settle_dispute(const Element& due) {
  const ops::LinkEvent* const dispute = disputes_.oldest_of(due);
  if (!dispute) return {};
  victims_ = {disputes_.worst_in(dispute->link)};
  cause_ = ops::violation_of(*dispute, rules_);
  return victims_;
}

void Referee::note(Verdict::Kind kind, const Element& element) {
  if (kind == Verdict::Kind::passed && !notes_passes_) return;
  open_.verdicts.push_back({kind, writer_.log().steps_in_part(), writer_.clock(), &element, cause_});
  if (kind != Verdict::Kind::passed) disputes_.end_all_of(element);
}

void Referee::add_to(state::State& state) const {
  for (const ops::LinkEvent* dispute : disputes_.all())
    state.disputes.push_back(state::cause_of(ops::violation_of(*dispute, rules_), true, state.contents));
}

void Referee::resume(const state::State& state) {
  for (const state::Cause& dispute : state.disputes) {
    const std::optional<ops::LinkEvent> raising = state::raising_of(dispute, rules_, state.contents);
    if (raising && raising->link.size() == dispute.link.size()) disputes_.add(*raising);
  }
}

PendingResults& Referee::seal() {
  std::swap(open_, sealed_);
  open_.events.clear();
  open_.verdicts.clear();
  return sealed_;
}

}  // namespace infuse::resolve
