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
    writer_.steps() == Steps::change || !superseded_[i] ? apply(group[i]) : discard(group.subspan(i, 1));
  }
  writer_.end_step();
  return std::nullopt;
}

void ManagedContexts::discard(std::span<const Edit> edits) {
  for (const Edit& edit : edits) {
    if (edit.added) writer_.retire_unless_retained(edit.added);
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
  if (growth <= 0 || writer_.has_room_for(static_cast<std::size_t>(growth))) return std::nullopt;
  return store::refuse_for_room({group.back().id, group.back().tag}, writer_.max_live());
}

void ManagedContexts::apply(const Edit& edit) {
  const DeltaLog::MarkWord* const window_group =
      writer_.log().mark_words_of(layouts_.contexts[edit.context].window_group);
  if (Member* const old = find(edit)) {
    writer_.leave(window_group, old->element);
    members_.erase(*old);
  }
  mark_as_filled(edit.context);
  if (edit.added) {
    members_.insert(hash(edit)) = {edit.context, edit.added};
    writer_.stamp(*edit.added, layouts_.types[program_.type_of(edit.context)]);
    writer_.retain(edit.added);
    writer_.enter(window_group, edit.added);
  }
  writer_.end_change();
}

std::vector<std::vector<std::uint64_t>> ManagedContexts::members() const {
  std::vector<std::vector<std::uint64_t>> arrivals(program_.declared_contexts);
  members_.for_each([&](const Member& one) { arrivals[one.context].push_back(one.element->arrival); });
  return arrivals;
}

void ManagedContexts::readmit(std::uint32_t context, base::Element* element) {
  const Edit edit{context, std::string{base::text(element->id)}};
  if (find(edit)) return;
  const std::uint32_t window_group = layouts_.contexts[context].window_group;
  members_.insert(hash(edit)) = {context, element};
  mark_as_filled(context);
  if (element->is_dropped()) writer_.log().erase_marks(window_group, element, true, false);
  writer_.retain(element);
  writer_.enter(writer_.log().mark_words_of(window_group), element);
}

}  // namespace infuse::window
