#include "store/managed_contexts.hpp"

#include <map>

#include "store/refusals.hpp"

namespace infuse::store {

std::optional<Refusal> ManagedContexts::apply(std::span<Edit> group) {
  if (std::optional<Refusal> refusal = rehearse(group)) return refusal;
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (ledger_.steps() == Steps::change || !superseded_[i]) apply(group[i]);
  }
  ledger_.end_step();
  return std::nullopt;
}

/// Finds what would be refused, before anything changes.
std::optional<Refusal> ManagedContexts::rehearse(std::span<const Edit> group) {
  superseded_.assign(group.size(), false);
  std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> latest;
  std::ptrdiff_t growth = 0;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const auto& [context, adds, element] = group[i];
    const std::string_view id = base::text(element->id);
    const auto earlier = latest.find({context, id});
    const bool present = earlier == latest.end() ? contexts_[context].contains(id) : group[earlier->second].adds;
    if (!adds && !present) {
      return refuse(Refusal::Reason::bad_id, label_of(*element),
                    fmt::format("there is no {} in {} to remove", to_string(id), program_.context_infos[context].name));
    }
    if (earlier != latest.end()) superseded_[earlier->second] = true;
    if (i + 1 < group.size()) latest[{context, id}] = i;
    growth += (adds ? 1 : 0) - (present ? 1 : 0);
  }
  if (growth <= 0 || ledger_.has_room_for(static_cast<std::size_t>(growth))) return std::nullopt;
  return refuse_for_room(*group.back().element, *ledger_.max_live());
}

void ManagedContexts::apply(Edit& edit) {
  auto& members = contexts_[edit.context];
  const std::string_view id = base::text(edit.element->id);
  if (const auto old = members.find(id); old != members.end()) {
    ledger_.leave(edit.context, old->second);
    members.erase(old);
  }
  if (edit.adds) {
    edit.element->managed = true;
    ledger_.stamp(*edit.element);
    const Member member = ledger_.reserve(edit.context, edit.element.release());
    members.emplace(id, member);
    ledger_.enter(edit.context, member);
  }
  ledger_.end_change();
}

}  // namespace infuse::store
