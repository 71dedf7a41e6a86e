#include "window/delta_log.hpp"

namespace infuse::window {

using Kind = plan::Subscriber::Kind;

DeltaLog::DeltaLog(const plan::Plan& plan, std::size_t shards, std::size_t steps_per_part)
    : shards_(shards),
      first_resolved_(shards + plan.unresolved_trees),
      steps_per_part_(steps_per_part),
      counts_(plan.layouts.contexts.size(), plan.context_sets),
      inboxes_(shards + plan.trees.size() + 4),
      mark_words_(plan.layouts.window_groups.size()) {
  for (const plan::ElementLayout& layout : plan.layouts.types) {
    std::vector<MarkRoute>& routes = routes_.emplace_back(layout.marks.size());
    for (std::uint32_t bit = layout.window_groups; bit < layout.marks.size(); ++bit) {
      routes[bit] = route_of(layout.marks[bit]);
      std::vector<MarkWord>& mark_words = mark_words_[plan.layouts.contexts[layout.marks[bit].context].window_group];
      const std::uint32_t offset = layout.words - bit / 64;
      if (mark_words.empty() || mark_words.back().offset != offset)
        mark_words.push_back({offset, false, 0, 0, &routes[bit - bit % 64]});
      mark_words.back().mask |= std::uint64_t{1} << bit % 64;
      mark_words.back().views |= std::uint64_t{layout.marks[bit].in_view} << bit % 64;
    }
  }
  for (std::vector<MarkWord>& mark_words : mark_words_) mark_words.back().is_last = true;
}

DeltaLog::MarkRoute DeltaLog::route_of(const plan::Mark& mark) {
  MarkRoute route{.steps = &counts_.recent(mark.context), .first_inbox = &inboxes_.back(), .others = mark.readers};
  if (mark.readers.empty() || mark.readers.front().kind == Kind::every_shard) return route;
  const auto [kind, where, source] = mark.readers.front();
  route.first_inbox = &inboxes_[kind == Kind::tree        ? shards_ + where
                                : kind == Kind::one_shard ? shard_at(where, shards_)
                                                          : 0];
  if (kind == Kind::by_key) std::tie(route.inboxes, route.key_offset) = std::pair{shards_, where};
  route.source = source;
  route.is_read = true;
  route.others = route.others.subspan(1);
  return route;
}

const DeltaLog::MarkWord* DeltaLog::mark_words_of(std::uint32_t window_group) const {
  return mark_words_[window_group].data();
}

void DeltaLog::erase_marks(std::uint32_t window_group, base::Element* element, bool only_views, bool is_present) {
  for (MarkWord word : mark_words_[window_group]) {
    word.is_last = true;
    if (only_views) word.mask = word.views;
    if (is_present) write(&word, element, false);
    *element->words(word.offset) &= ~word.mask;
  }
}

void DeltaLog::write_to(std::span<const plan::Subscriber> readers, const base::Element* element, bool enters) {
  deltas_ += readers.size();
  for (const auto& [kind, where, source] : readers) {
    const Delta delta{element, step_, source, enters};
    if (kind == Kind::every_shard) {
      for (DoubleBuffer<Delta>& inbox : std::span{inboxes_}.first(shards_)) file(inbox, delta);
    } else if (kind == Kind::tree) {
      file(inboxes_[shards_ + where], delta);
    } else {
      file(inboxes_[shard_at(kind == Kind::by_key ? *element->words(where) >> 32 : where, shards_)], delta);
    }
  }
}

const LogPart& DeltaLog::seal(Time first_clock, Time clock) {
  sealed_.inboxes.clear();
  sealed_.for_messages = sealed_.traced = {};
  sealed_.first_clock = first_clock;
  sealed_.clock = clock;
  const std::size_t message_aggregates = inboxes_.size() - 3;
  for (DoubleBuffer<Delta>* inbox : concerned_) {
    const auto reader = static_cast<std::size_t>(inbox - inboxes_.data());
    if (reader < first_resolved_) {
      sealed_.inboxes.push_back({reader, inbox->seal()});
    } else if (reader >= message_aggregates && inbox != &inboxes_.back()) {
      (reader == message_aggregates ? sealed_.for_messages : sealed_.traced) = inbox->seal();
    }
  }
  concerned_.clear();
  sealed_.instants = instants_.seal();
  sealed_.earlier_steps = std::exchange(earlier_steps_, all_steps());
  deltas_ = step_ = 0;
  return sealed_;
}

}  // namespace infuse::window
