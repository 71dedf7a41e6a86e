#include "paper/members.hpp"

#include <unordered_map>
#include <utility>

namespace infuse::paper {

using base::Element;

std::optional<std::uint32_t> Members::position(const Element* element) const {
  const Place* place = place_of(element);
  return place ? std::optional{place->position} : std::nullopt;
}

std::uint32_t Members::take_position(const Element* element) {
  Place& place = *place_of(element);
  const std::uint32_t position = place.position;
  places_.erase(place);
  return position;
}

void Members::decompose(std::span<const window::Delta> task) {
  for (const std::uint32_t at : fresh_) is_fresh_[at] = 0;
  fresh_.clear();
  d_set_.clear();
  net(task);
  pair_updates();

  for (const Element* element : removed_) {
    const std::uint32_t at = d_set_.emplace_back(take_position(element));
    elements_[at] = elements_.back();
    elements_.pop_back();
    if (at < elements_.size()) place_of(elements_[at])->position = at;
  }
  auto end = static_cast<std::uint32_t>(elements_.size());
  elements_.resize(end + added_.size());
  is_fresh_.resize(elements_.size());
  for (const auto& [old, element] : updated_) place(take_position(old), element);
  for (const Element* element : added_) place(end++, element);
}

/// An element that comes and goes within the task is in neither list.
void Members::net(std::span<const window::Delta> task) {
  added_.clear();
  removed_.clear();
  for (const auto& [element, step, context, enters] : task) {
    if (context != context_) continue;
    if (enters) {
      places_.insert(base::hash_of_address(element)) = {static_cast<std::uint32_t>(added_.size()), true};
      added_.push_back(element);
    } else if (place_of(element)->pending) {
      added_[take_position(element)] = nullptr;
    } else {
      removed_.push_back(element);
    }
  }
  std::erase(added_, nullptr);
  gone_ = removed_;
  std::ranges::sort(gone_);
}

void Members::pair_updates() {
  updated_.clear();
  if (added_.empty() || removed_.empty() || !added_.front()->managed) return;
  std::unordered_map<std::string_view, const Element**> by_id;
  for (const Element*& old : removed_) by_id.emplace(base::text(old->id), &old);
  for (const Element*& element : added_) {
    if (const auto same = by_id.find(base::text(element->id)); same != by_id.end()) {
      updated_.emplace_back(std::exchange(*same->second, nullptr), std::exchange(element, nullptr));
    }
  }
  std::erase(added_, nullptr);
  std::erase(removed_, nullptr);
}

void Members::place(std::uint32_t position, const Element* element) {
  elements_[position] = element;
  is_fresh_[position] = 1;
  *place_of(element) = {position};
  fresh_.push_back(position);
}

}  // namespace infuse::paper
