#include "ops/join_engine.hpp"

#include <algorithm>
#include <utility>

namespace infuse::ops {

JoinEngine::JoinEngine(const plan::JoinPlan& plan, plan::Externs& externs)
    : cursor_{{&externs}}, blocks_(plan.blocks.size()), symmetric_(plan.symmetric), standing_(plan.links.size()) {
  for (const plan::VariablePlan& link : plan.links) feed_of_[link.variable] = &feed_for(link, link_feeds_);
  for (const plan::VariablePlan& own : plan.block_variables) feed_of_[own.variable] = &feed_for(own, block_feeds_);

  const Wiring wiring{cursor_, [this](std::uint32_t variable) -> Table& { return feed_of_[variable]->table; },
                      [this](const language::Expr& exists) { return block_test(exists); }};
  // Inner blocks have higher numbers, and are needed by those around them.
  for (std::size_t number = blocks_.size(); number-- > 0;) add_block(plan.blocks[number], blocks_[number], wiring);
  for (const plan::VariablePlan& link : plan.links) {
    feed_of_[link.variable]->roles.push_back({link.variable, link_variables_.size(), {link.search, wiring}});
    link_variables_.push_back(link.variable);
  }
  for (const plan::VariablePlan& own : plan.block_variables) {
    feed_of_[own.variable]->roles.push_back({own.variable, own.block, {own.search, wiring}});
  }
  violated_.emplace(plan.violated, wiring.blocks);
}

JoinEngine::Feed& JoinEngine::feed_for(const plan::VariablePlan& variable, Feeds& feeds) {
  for (const auto& feed : feeds) {
    if (feed->context == variable.context && feed->filter_plan == variable.filter) return *feed;
  }
  return *feeds.emplace_back(std::make_unique<Feed>(Feed{variable.context, variable.filter, {variable.filter, {}}}));
}

void JoinEngine::add_block(const plan::BlockPlan& plan, Block& block, const Wiring& wiring) {
  if (plan.upkeep == plan::BlockPlan::Upkeep::witnessed) {
    block.witnesses = std::make_unique<Witnesses>(plan, wiring);
    feed_of_[plan.owner]->owned.push_back(block.witnesses.get());
    return;
  }
  block.witness = std::make_unique<Search>(plan.witness, wiring);
  if (plan.upkeep == plan::BlockPlan::Upkeep::keyed) {
    const plan::StagePlan& stage = plan.witness.stages.front();
    block.by_key = &wiring.table(stage.variable).index(stage.probes.front().index);
  }
}

plan::Test JoinEngine::block_test(const language::Expr& exists) {
  const Block& block = blocks_[exists.index];
  const bool wanted = !exists.negated;
  if (block.witnesses) return [wanted, &kept = *block.witnesses](const plan::Scope&) { return kept.holds() == wanted; };
  return [wanted, &search = *block.witness](const plan::Scope&) { return search.finds_any() == wanted; };
}

base::Work JoinEngine::check(std::span<const base::Change> changes, std::vector<base::LinkEvent>& events) {
  events_ = &events;
  std::size_t steps = 0;
  // A clause with no link variables can be violated from the start, with no change to bring that about.
  if (!std::exchange(started_, true) && link_variables_.empty()) {
    doubtful_.emplace_back();
    if (changes.empty() || changes.front().step != 0) recheck_doubtful();
  }
  for (; !changes.empty(); ++steps) {
    constexpr std::size_t lookahead = 16;
    base::prefetch(changes.data(), base::stream_lookahead);
    if (changes.size() > lookahead) base::prefetch(changes[lookahead].element, sizeof(base::Element), 2);
    const std::span<const base::Change> step = take_step(changes);
    // Most steps bring a constraint one change, and knowing that lets the compiler drop the loops.
    step.size() == 1 ? check_step(step.first<1>()) : check_step(step);
  }
  return {steps, steps};
}

template <std::size_t Extent>
void JoinEngine::check_step(std::span<const base::Change, Extent> step) {
  step_ = step.front().step;
  const auto for_each = [&](const Feeds& feeds, bool enters, const auto& handle) {
    for (const base::Change& change : step) {
      if (change.enters != enters) continue;
      for (const auto& feed : feeds) {
        if (feed->context != change.context) continue;
        if (enters ? admit(*feed, change) : feed->table.contains(change.slot)) handle(*feed, change);
      }
    }
  };
  for_each(link_feeds_, false, [this](Feed& feed, const base::Change& change) { link_left(feed, change.slot); });
  if (!blocks_.empty()) {
    const auto in_block = [this](Feed& feed, const base::Change& change) { block_changed(feed, change); };
    for_each(block_feeds_, true, in_block);  // first, so that replacing a key's only witness disturbs nothing
    for_each(block_feeds_, false, in_block);
  }
  if (!doubtful_.empty()) recheck_doubtful();
  for_each(link_feeds_, true, [this](Feed& feed, const base::Change& change) { link_entered(feed, change); });
}

bool JoinEngine::admit(Feed& feed, const base::Change& change) {
  filter_scope_.bound[0] = change.element;
  if (!feed.filter(filter_scope_)) return false;
  feed.table.insert(change.slot, change.element);
  return true;
}

void JoinEngine::link_entered(Feed& feed, const base::Change& change) {
  for (Witnesses* witnesses : feed.owned) witnesses->owner_entered(change.slot);
  for (Role& role : feed.roles) {
    cursor_.bind(role.variable, change.slot, change.element);
    role.search.run([&] {
      // A binding with the new element in several places belongs to the first of them.
      const auto holds_it = [&](const Role& other) { return cursor_.slots[other.variable] == change.slot; };
      if (std::any_of(feed.roles.data(), &role, holds_it)) return false;
      const Row row = bound_row();
      raise({row.data(), row.size()});
      if (symmetric_ && row[0] != row[1]) raise(std::array{row[1], row[0]});
      return false;
    });
    if (symmetric_) return;
  }
}

void JoinEngine::link_left(Feed& feed, Slot slot) {
  for (const Role& role : feed.roles) {
    if (standing_.empty()) break;
    while (standing_.row_with(role.number, slot) != no_slot) clear(standing_.row_with(role.number, slot));
  }
  for (Witnesses* witnesses : feed.owned) witnesses->owner_left(slot);
  feed.table.erase(slot);
}

void JoinEngine::block_changed(Feed& feed, const base::Change& change) {
  for (Role& role : feed.roles) {
    const Block& block = blocks_[role.number];
    cursor_.bind(role.variable, change.slot, change.element);
    if (block.witnesses) {
      if (change.enters) note_turned(role, block.witnesses->witness_entered(change.slot));
    } else if (!block.by_key || !feed.table.key_is_shared(*block.by_key, change.slot)) {
      note_doubtful(role.search);
    }
  }
  if (change.enters) return;
  feed.table.erase(change.slot);
  for (Role& role : feed.roles) {
    if (const auto& witnesses = blocks_[role.number].witnesses) note_turned(role, witnesses->witness_left(change.slot));
  }
}

void JoinEngine::note_doubtful(Search& ripple) {
  ripple.run([this] {
    doubtful_.push_back(bound_row());
    return false;
  });
}

void JoinEngine::note_turned(Role& role, const std::vector<Slot>& owners) {
  const std::uint32_t variable = blocks_[role.number].witnesses->owner();
  for (const Slot owner : owners) {
    cursor_.bind(variable, owner, feed_of_[variable]->table[owner]);
    note_doubtful(role.search);
  }
}

void JoinEngine::recheck_doubtful() {
  std::ranges::sort(doubtful_);
  doubtful_.erase(std::unique(doubtful_.begin(), doubtful_.end()), doubtful_.end());
  for (const Row& doubted : doubtful_) {
    const std::span<const Slot> row{doubted.data(), doubted.size()};
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::uint32_t variable = link_variables_[column];
      cursor_.bind(variable, row[column], feed_of_[variable]->table[row[column]]);
    }
    const bool violated = (*violated_)(cursor_.scope);
    const Slot known = standing_.find(row);
    if (violated && known == no_slot) raise(row);
    if (!violated && known != no_slot) clear(known);
  }
  doubtful_.clear();
}

JoinEngine::Row JoinEngine::bound_row() const {
  Row row;
  for (const std::uint32_t variable : link_variables_) row.push_back(cursor_.slots[variable]);
  return row;
}

base::Link JoinEngine::link_of(std::span<const Slot> row) const {
  base::Link link;
  for (std::size_t column = 0; column < row.size(); ++column) {
    link.push_back({link_variables_[column], feed_of_[link_variables_[column]]->table[row[column]]});
  }
  return link;
}

void JoinEngine::raise(std::span<const Slot> row) {
  standing_.insert(row);
  events_->push_back({step_, true, link_of(row)});
}

void JoinEngine::clear(Slot row) {
  events_->push_back({step_, false, link_of(standing_[row])});
  standing_.erase(row);
}

void JoinEngine::standing(std::vector<base::Link>& links) const {
  standing_.for_each([&](std::span<const Slot> row) { links.push_back(link_of(row)); });
}

}  // namespace infuse::ops
