#include "window/delta_log.hpp"

namespace infuse::window {

using Kind = plan::Reader::Kind;

Log::Log(const plan::Plan& plan, std::size_t shards, std::size_t steps_per_part)
    : shards_(shards),
      first_resolved_(shards + plan.unresolved_trees),
      steps_per_part_(steps_per_part),
      counts_(plan.layouts.contexts.size(), plan.context_sets),
      inboxes_(shards + plan.trees.size() + 4),
      gates_(plan.layouts.cohorts.size()) {
  for (const plan::Layout& layout : plan.layouts.types) {
    std::vector<Outlet>& outlets = outlets_.emplace_back(layout.marks.size());
    for (std::uint32_t bit = layout.cohorts; bit < layout.marks.size(); ++bit) {
      outlets[bit] = outlet_of(layout.marks[bit]);
      std::vector<Gate>& gates = gates_[plan.layouts.contexts[layout.marks[bit].context].cohort];
      const std::uint32_t offset = layout.words - bit / 64;
      if (gates.empty() || gates.back().offset != offset)
        gates.push_back({offset, false, 0, 0, &outlets[bit - bit % 64]});
      gates.back().mask |= std::uint64_t{1} << bit % 64;
      gates.back().views |= std::uint64_t{layout.marks[bit].in_view} << bit % 64;
    }
  }
  for (std::vector<Gate>& gates : gates_) gates.back().is_last = true;
}

Log::Outlet Log::outlet_of(const plan::Mark& mark) {
  Outlet outlet{.steps = &counts_.recent(mark.context), .first_inbox = &inboxes_.back(), .others = mark.readers};
  if (mark.readers.empty() || mark.readers.front().kind == Kind::every_shard) return outlet;
  const auto [kind, where, source] = mark.readers.front();
  outlet.first_inbox = &inboxes_[kind == Kind::tree        ? shards_ + where
                                 : kind == Kind::one_shard ? shard_at(where, shards_)
                                                           : 0];
  if (kind == Kind::by_key) std::tie(outlet.inboxes, outlet.key_offset) = std::pair{shards_, where};
  outlet.source = source;
  outlet.is_read = true;
  outlet.others = outlet.others.subspan(1);
  return outlet;
}

const Log::Gate* Log::gates_of(std::uint32_t cohort) const { return gates_[cohort].data(); }

void Log::strike(std::uint32_t cohort, base::Element* element, bool only_views, bool is_present) {
  for (Gate gate : gates_[cohort]) {
    gate.is_last = true;
    if (only_views) gate.mask = gate.views;
    if (is_present) write(&gate, element, false);
    *element->words(gate.offset) &= ~gate.mask;
  }
}

void Log::write_to(std::span<const plan::Reader> readers, const base::Element* element, bool enters) {
  deltas_ += readers.size();
  for (const auto& [kind, where, source] : readers) {
    const Delta delta{element, step_, source, enters};
    if (kind == Kind::every_shard) {
      for (Tape<Delta>& inbox : std::span{inboxes_}.first(shards_)) file(inbox, delta);
    } else if (kind == Kind::tree) {
      file(inboxes_[shards_ + where], delta);
    } else {
      file(inboxes_[shard_at(kind == Kind::by_key ? *element->words(where) >> 32 : where, shards_)], delta);
    }
  }
}

const Part& Log::seal(Time first_clock, Time clock) {
  sealed_.inboxes.clear();
  sealed_.narrated = sealed_.traced = {};
  sealed_.first_clock = first_clock;
  sealed_.clock = clock;
  const std::size_t narrator = inboxes_.size() - 3;
  for (Tape<Delta>* inbox : concerned_) {
    const auto reader = static_cast<std::size_t>(inbox - inboxes_.data());
    if (reader < first_resolved_) {
      sealed_.inboxes.push_back({reader, inbox->seal()});
    } else if (reader >= narrator && inbox != &inboxes_.back()) {
      (reader == narrator ? sealed_.narrated : sealed_.traced) = inbox->seal();
    }
  }
  concerned_.clear();
  sealed_.instants = instants_.seal();
  sealed_.earlier_steps = std::exchange(earlier_steps_, all_steps());
  deltas_ = step_ = 0;
  return sealed_;
}

}  // namespace infuse::window
