#include "window/delta_log.hpp"

#include <cassert>

namespace infuse::window {

using Kind = plan::Subscriber::Kind;

DeltaLog::DeltaLog(const plan::Plan& plan, std::size_t shards, std::size_t steps_per_part)
    : shards_(shards),
      steps_per_part_(steps_per_part),
      counts_(plan.layouts.contexts.size(), plan.context_sets),
      for_operators_(shards + plan.trees.size()),
      for_resolver_(plan.in_turn.size()),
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

/// For a subscriber that may be any shard, this is the inbox of the first.
DeltaLog::Inbox& DeltaLog::inbox_of(const plan::Subscriber& subscriber) {
  switch (subscriber.kind) {
    case Kind::one_shard:
      return for_operators_[shard_at(subscriber.where, shards_)];
    case Kind::by_key:
    case Kind::every_shard:
      return for_operators_.front();
    case Kind::tree:
      return for_operators_[shards_ + subscriber.where];
    case Kind::resolver:
      return for_resolver_[subscriber.where];
    case Kind::messages:
      return for_messages_;
    case Kind::trace:
      return traced_;
  }
  return unread_;
}

DeltaLog::MarkRoute DeltaLog::route_of(const plan::Mark& mark) {
  MarkRoute route{.steps = &counts_.recent(mark.context), .first_inbox = &unread_, .others = mark.subscribers};
  if (mark.subscribers.empty() || mark.subscribers.front().kind == Kind::every_shard) return route;
  const plan::Subscriber& first = mark.subscribers.front();
  route.first_inbox = &inbox_of(first);
  if (first.kind == Kind::by_key) {
    route.inboxes = static_cast<std::uint32_t>(shards_);
    route.key_offset = first.where;
  }
  route.source = first.source;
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
    clear_marks(&word, element);
  }
}

void DeltaLog::write_to(std::span<const plan::Subscriber> subscribers, const base::Element* element, bool enters) {
  deltas_ += subscribers.size();
  for (const plan::Subscriber& subscriber : subscribers) {
    const Delta delta{element, step_, subscriber.source, enters};
    if (subscriber.kind == Kind::by_key) {
      append(for_operators_[shard_at(*element->words(subscriber.where) >> 32, shards_)], delta);
    } else if (subscriber.kind == Kind::every_shard) {
      for (Inbox& inbox : std::span{for_operators_}.first(shards_)) append(inbox, delta);
    } else {
      append(inbox_of(subscriber), delta);
    }
  }
}

const LogPart& DeltaLog::seal(Time first_clock, Time clock) {
  sealed_.inboxes.clear();
  sealed_.for_messages = {};
  sealed_.traced = {};
  sealed_.first_clock = first_clock;
  sealed_.clock = clock;
  const Inbox* const first_operator = for_operators_.data();
  for (Inbox* inbox : opened_) {
    if (!std::less<const Inbox*>{}(inbox, first_operator) &&
        std::less<const Inbox*>{}(inbox, first_operator + for_operators_.size())) {
      sealed_.inboxes.push_back({static_cast<std::size_t>(inbox - first_operator), inbox->seal()});
    } else if (inbox == &for_messages_) {
      sealed_.for_messages = inbox->seal();
    } else if (inbox == &traced_) {
      sealed_.traced = inbox->seal();
    }
  }
  opened_.clear();
  const std::span<const Time> instants = instants_.seal();
  assert(std::ranges::is_sorted(instants));
  sealed_.instants = StepInstants{instants};
  sealed_.earlier_steps = earlier_steps_;
  earlier_steps_ += step_;
  step_ = 0;
  deltas_ = 0;
  return sealed_;
}

}  // namespace infuse::window
