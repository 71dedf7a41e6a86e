#include "resolve/disputes.hpp"

namespace infuse::resolve {
namespace {

bool is_undecided(const ops::Assignment& bound) { return bound.element->fate == base::Element::Fate::undecided; }

}  // namespace

void Disputes::add(const ops::LinkEvent& raising) {
  if (std::ranges::none_of(raising.link, is_undecided)) return;
  const auto [dispute, is_new] = disputes_.try_emplace(raising, Dispute{++added_});
  if (!is_new) return;
  for (const ops::Assignment& bound : raising.link) {
    DisputedRecord& disputed = records_[bound.element];
    if (!disputed.element) disputed.element = bound.element;
    if (!disputed.disputes.empty() && disputed.disputes.back() == &dispute->first) continue;
    dispute->second.mentions.emplace_back(&disputed,
                                          disputed.disputes.insert(disputed.disputes.end(), &dispute->first));
  }
}

const ops::LinkEvent* Disputes::oldest_of(const base::Element& element) const {
  const auto disputed = records_.find(&element);
  return disputed == records_.end() ? nullptr : disputed->second.disputes.front();
}

const base::Element* Disputes::worst_in(const ops::Link& dispute) const {
  const auto blame = [this](const ops::Assignment& bound) {
    return std::tuple{is_undecided(bound), records_.at(bound.element).disputes.size(), bound.element->arrival};
  };
  return std::ranges::max(dispute, {}, blame).element;
}

void Disputes::end_all_of(const base::Element& element) {
  while (const ops::LinkEvent* oldest = oldest_of(element)) {
    const auto ended = disputes_.extract(*oldest);
    for (const auto& [disputed, place] : ended.mapped().mentions) {
      disputed->disputes.erase(place);
      if (disputed->disputes.empty()) records_.erase(disputed->element.get());
    }
  }
}

std::vector<const ops::LinkEvent*> Disputes::all() const {
  std::map<std::uint64_t, const ops::LinkEvent*> by_age;
  for (const auto& [raising, dispute] : disputes_) by_age.emplace(dispute.number, &raising);
  std::vector<const ops::LinkEvent*> raisings(by_age.size());
  std::ranges::transform(by_age, raisings.begin(), [](const auto& pair) { return pair.second; });
  return raisings;
}

}  // namespace infuse::resolve
