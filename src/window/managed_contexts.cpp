#include "window/managed_contexts.hpp"

#include <map>

#include "store/refusals.hpp"

namespace infuse::window {

std::optional<Refusal> ManagedContexts::apply(std::span<const Edit> group) {
  if (std::optional<Refusal> refusal = rehearse(group)) {
    discard(group);
    return refusal;
  }
  for (std::size_t i = 0; i < group.size(); ++i) {
    ledger_.steps() == Steps::change || !superseded_[i] ? apply(group[i]) : discard(group.subspan(i, 1));
  }
  ledger_.end_step();
  return std::nullopt;
}

void ManagedContexts::discard(std::span<const Edit> edits) {
  for (const Edit& edit : edits) {
    if (edit.added) ledger_.retire_unless_held(edit.added);
  }
}

ManagedContexts::Member* ManagedContexts::find(const Edit& edit) const {
  return members_.find(hash(edit), [&](const Member& member) {
    return member.context == edit.context && base::text(member.element->id) == edit.id;
  });
}

/// Finds what would be refused, before anything changes.
std::optional<Refusal> ManagedContexts::rehearse(std::span<const Edit> group) {
  superseded_.assign(group.size(), false);
  std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> latest;
  std::ptrdiff_t growth = 0;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const auto& [context, id, tag, added] = group[i];
    const auto earlier = latest.find({context, id});
    const bool present = earlier == latest.end() ? find(group[i]) != nullptr : group[earlier->second].added != nullptr;
    if (!added && !present) {
      return store::refuse(
          Refusal::Reason::bad_id, {id, tag},
          fmt::format("there is no {} in {} to remove", to_string(id), program_.context_infos[context].name));
    }
    if (earlier != latest.end()) superseded_[earlier->second] = true;
    if (i + 1 < group.size()) latest[{context, id}] = i;
    growth += (added ? 1 : 0) - (present ? 1 : 0);
  }
  if (growth <= 0 || ledger_.has_room_for(static_cast<std::size_t>(growth))) return std::nullopt;
  return store::refuse_for_room({group.back().id, group.back().tag}, ledger_.max_live());
}

void ManagedContexts::apply(const Edit& edit) {
  const Log::Gate* const cohort = ledger_.log().gates_of(layouts_.contexts[edit.context].cohort);
  if (Member* const old = find(edit)) {
    ledger_.leave(cohort, old->element);
    members_.erase(*old);
  }
  mark_as_filled(edit.context);
  if (edit.added) {
    members_.insert(hash(edit)) = {edit.context, edit.added};
    ledger_.stamp(*edit.added, layouts_.types[program_.type_of(edit.context)]);
    ledger_.hold(edit.added);
    ledger_.enter(cohort, edit.added);
  }
  ledger_.end_change();
}

std::vector<std::vector<std::uint64_t>> ManagedContexts::members() const {
  std::vector<std::vector<std::uint64_t>> arrivals(program_.declared_contexts);
  members_.find_any([&](const Member& one) { return arrivals[one.context].push_back(one.element->arrival), false; });
  return arrivals;
}

void ManagedContexts::readmit(std::uint32_t context, base::Element* element) {
  const Edit edit{context, std::string{base::text(element->id)}};
  if (find(edit)) return;
  const std::uint32_t cohort = layouts_.contexts[context].cohort;
  members_.insert(hash(edit)) = {context, element};
  mark_as_filled(context);
  if (element->is_dropped()) ledger_.log().strike(cohort, element, true, false);
  ledger_.hold(element);
  ledger_.enter(ledger_.log().gates_of(cohort), element);
}

}  // namespace infuse::window
