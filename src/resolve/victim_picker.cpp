#include "resolve/victim_picker.hpp"

#include <cassert>

#include "ops/violations.hpp"

namespace infuse::resolve {

using base::Element;
using Policy = language::Resolution::Policy;

std::size_t VictimPicker::resolution_of(const ops::LinkEvent& event) const {
  const std::optional<std::size_t> resolution = program_.constraints[event.constraint].resolution;
  assert(resolution);
  return *resolution;
}

void VictimPicker::note(std::span<const ops::LinkEvent> events) {
  disputed_.clear();
  for (const ops::LinkEvent& event : events) {
    if (event.constraint >= program_.constraints.size() || !program_.constraints[event.constraint].resolution) continue;
    const language::Resolution& resolution = program_.resolutions[resolution_of(event)];
    const auto is_victim = [&resolution](const ops::Assignment& bound) {
      return (resolution.victims & language::only(bound.variable)) != 0;
    };
    if (resolution.policy == Policy::worst) {
      if (event.raised) disputed_.push_back(&event);
    } else if (std::ranges::any_of(event.link, is_victim)) {
      if (event.raised) {
        blames_.insert({resolution_of(event), event});
      } else {
        blames_.erase({resolution_of(event), event});
      }
    }
  }
  std::ranges::stable_sort(disputed_, {}, [this](const ops::LinkEvent* event) { return resolution_of(*event); });
  for (const ops::LinkEvent* raising : disputed_) disputes_.add(*raising);
}

Victims VictimPicker::first_victims() {
  assert(has_victims());
  const Blame& blame = *blames_.begin();
  const language::Resolution& resolution = program_.resolutions[blame.resolution];
  victims_.clear();
  for (const auto& [variable, element] : blame.raising.link) {
    if ((resolution.victims & language::only(variable)) != 0) victims_.push_back(element);
  }

  // An element of a managed context is dropped only if no pushed record could be.
  if (!std::ranges::all_of(victims_, &Element::managed))
    std::erase_if(victims_, [](const Element* element) { return element->managed; });
  std::ranges::sort(victims_, {}, &Element::arrival);
  victims_.erase(std::unique(victims_.begin(), victims_.end()), victims_.end());
  const std::span<const Element* const> all{victims_};
  return {resolution.policy == Policy::latest ? all.last(1) : all, ops::violation_of(blame.raising, rules_)};
}

Victims VictimPicker::worst_beside(const Element& due) {
  const ops::LinkEvent* const dispute = disputes_.oldest_of(due);
  if (dispute == nullptr) return {};
  victims_ = {disputes_.worst_in(dispute->link)};
  return {victims_, ops::violation_of(*dispute, rules_)};
}

void VictimPicker::add_to(state::State& state) const {
  for (const ops::LinkEvent* dispute : disputes_.all())
    state.disputes.push_back(state::cause_of(ops::violation_of(*dispute, rules_), true, state.contents));
}

void VictimPicker::resume(const state::State& state) {
  for (const state::Cause& dispute : state.disputes) {
    const std::optional<ops::LinkEvent> raising = state::raising_of(dispute, rules_, state.contents);
    if (raising && raising->link.size() == dispute.link.size()) disputes_.add(*raising);
  }
}

}  // namespace infuse::resolve
