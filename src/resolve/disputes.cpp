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
    Party& party = parties_[bound.element];
    if (!party.element) party.element = bound.element;
    if (!party.disputes.empty() && party.disputes.back() == &dispute->first) continue;
    dispute->second.mentions.emplace_back(&party, party.disputes.insert(party.disputes.end(), &dispute->first));
  }
}

const ops::LinkEvent* Disputes::oldest_of(const base::Element& element) const {
  const auto party = parties_.find(&element);
  return party == parties_.end() ? nullptr : party->second.disputes.front();
}

const base::Element* Disputes::worst_in(const ops::Link& dispute) const {
  const auto blame = [this](const ops::Assignment& bound) {
    return std::tuple{is_undecided(bound), parties_.at(bound.element).disputes.size(), bound.element->arrival};
  };
  return std::ranges::max(dispute, {}, blame).element;
}

void Disputes::end_all_of(const base::Element& element) {
  while (const ops::LinkEvent* oldest = oldest_of(element)) {
    const auto ended = disputes_.extract(*oldest);
    for (const auto& [party, place] : ended.mapped().mentions) {
      party->disputes.erase(place);
      if (party->disputes.empty()) parties_.erase(party->element.get());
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
