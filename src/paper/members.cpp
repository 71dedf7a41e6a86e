#include "paper/members.hpp"

#include <unordered_map>
#include <utility>

#include "base/values.hpp"

namespace infuse::paper {

std::optional<std::uint32_t> Members::position(const base::Change& change) const {
  if (change.slot >= positions_.size()) return std::nullopt;
  const std::uint32_t at = positions_[change.slot];
  return at < elements_.size() && elements_[at] == change.element ? std::optional{at} : std::nullopt;
}

void Members::decompose(std::span<const base::Change> task) {
  for (const std::uint32_t at : fresh_) is_fresh_[at] = 0;
  fresh_.clear();
  d_set_.clear();
  net(task);
  pair_updates();

  for (const base::Change* removal : removed_) {
    const std::uint32_t at = positions_[removal->slot];
    d_set_.push_back(at);
    elements_[at] = elements_.back();
    slots_[at] = slots_.back();
    positions_[slots_[at]] = at;
    elements_.pop_back();
    slots_.pop_back();
  }
  // A new element can have an old one's slot, so every old position is read before any new one is written.
  for (auto& [place_or_slot, addition] : updated_) place_or_slot = positions_[place_or_slot];
  auto end = static_cast<std::uint32_t>(elements_.size());
  elements_.resize(end + added_.size());
  slots_.resize(elements_.size());
  is_fresh_.resize(elements_.size());
  for (const auto& [at, addition] : updated_) place(at, *addition);
  for (const base::Change* addition : added_) place(end++, *addition);
}

/// An element that comes and goes within the task is in neither list.
void Members::net(std::span<const base::Change> task) {
  added_.clear();
  removed_.clear();
  gone_.clear();
  for (const base::Change& change : task) {
    if (change.context != context_) continue;
    if (change.enters) {
      if (change.slot >= positions_.size()) {
        positions_.resize(change.slot + 1);
        added_at_.resize(change.slot + 1);
      }
      added_at_[change.slot] = static_cast<std::uint32_t>(added_.size());
      added_.push_back(&change);
    } else if (position(change)) {
      removed_.push_back(&change);
      gone_.push_back(change.element);
    } else {
      added_[added_at_[change.slot]] = nullptr;
    }
  }
  std::erase(added_, nullptr);
  std::ranges::sort(gone_);
}

void Members::pair_updates() {
  updated_.clear();
  if (added_.empty() || removed_.empty() || !added_.front()->element->managed) return;
  std::unordered_map<std::string_view, const base::Change**> by_id;
  for (const base::Change*& removal : removed_) by_id.emplace(base::text(removal->element->id), &removal);
  for (const base::Change*& addition : added_) {
    if (const auto same = by_id.find(base::text(addition->element->id)); same != by_id.end()) {
      updated_.emplace_back(std::exchange(*same->second, nullptr)->slot, std::exchange(addition, nullptr));
    }
  }
  std::erase(added_, nullptr);
  std::erase(removed_, nullptr);
}

void Members::place(std::uint32_t position, const base::Change& addition) {
  elements_[position] = addition.element;
  slots_[position] = addition.slot;
  is_fresh_[position] = 1;
  positions_[addition.slot] = position;
  fresh_.push_back(position);
}

}  // namespace infuse::paper
