#include "join/join_shard.hpp"

#include <algorithm>
#include <utility>

#include "base/prefetch.hpp"

namespace infuse::join {

using base::Element;
using window::Delta;

namespace {

/// Searches mostly go from the newest, and clearings from the oldest.
void put_in_order(std::span<ops::LinkEvent> events) {
  if (std::is_sorted(events.rbegin(), events.rend())) {
    std::ranges::reverse(events);
    return;
  }
  if (!std::is_sorted(events.begin(), events.end())) std::sort(events.begin(), events.end());
}

}  // namespace

JoinShard::JoinShard(const plan::Network& network, const std::vector<std::uint32_t>& linkless,
                     const ops::ExecutionContext& execution, const base::Tuning& tuning)
    : network_(network),
      searcher_(network.indexes, execution.cancellation, tuning.large_bucket),
      standing_(network.clauses),
      witnesses_(network.blocks.size()),
      execution_(execution),
      scope_{&execution.externs, this, this, execution.clock} {
  for (const plan::SummaryPlan& plan : network.summaries) summaries_.push_back(std::make_unique<KeyedSummary>(plan));
  for (const std::uint32_t clause : linkless) dirty_.push_back({clause});
}

[[gnu::always_inline]] inline bool JoinShard::search(const plan::Fork& fork, expr::Scope& scope) {
  return searcher_.search(fork, scope,
                          [this](const plan::Goal& goal, const expr::Scope& bound) { return reach(goal, bound); });
}

[[gnu::always_inline]] inline void JoinShard::search_from(const Element* element, const plan::Fork& fork) {
  scope_.bound[0] = element;
  search(fork, scope_);
}

bool JoinShard::holds(std::uint32_t block, expr::Scope& scope) {
  const plan::Block& plan = network_.blocks[block];
  return plan.upkeep == plan::Upkeep::witnessed ? witnesses_[block].covers(scope.bound[0])
                                                : search(plan.witness, scope);
}

Value JoinShard::value(std::uint32_t aggregate, expr::Scope& scope, std::string* room) {
  const auto& plan = network_.aggregates[aggregate];
  const auto* const kept = std::get_if<plan::KeptAggregate>(&plan);
  return kept ? summaries_[kept->summary]->answer(*kept, scope, room)
              : scan(std::get<plan::ScannedAggregate>(plan), scope, room);
}

[[gnu::noinline]] Value JoinShard::scan(const plan::ScannedAggregate& aggregate, expr::Scope& scope,
                                        std::string* room) {
  const std::size_t start = members_.size();
  search(aggregate.members, scope);
  std::vector<const Element*> members{members_.rbegin(), members_.rend() - static_cast<std::ptrdiff_t>(start)};
  members_.resize(start);
  return aggregate.scan.over(members, scope, room);
}

/// Returns whether the search is over.
[[gnu::noinline]] bool JoinShard::reach(const plan::Goal& goal, const expr::Scope& scope) {
  if (goal.kind == plan::Goal::Kind::witness) {
    witness_found_ = scope.bound[goal.variables.front()];
    return true;
  }
  std::array<const Element*, language::max_variables> bound;
  std::ranges::transform(goal.variables, bound.begin(),
                         [&scope](std::uint32_t variable) { return scope.bound[variable]; });
  const Elements elements{bound.data(), goal.variables.size()};
  if (goal.kind == plan::Goal::Kind::violation) {
    raise(goal.clause, elements);
  } else if (goal.kind != plan::Goal::Kind::dirty) {
    (goal.kind == plan::Goal::Kind::owner ? owners_ : members_).push_back(elements.front());
  } else {
    DirtyBinding& dirty = dirty_.emplace_back();
    dirty.clause = goal.clause;
    for (const Element* element : elements) dirty.elements.push_back(element);
    constexpr std::size_t few = 1024;
    if (dirty_.size() > 2 * distinct_dirty_ + few) remove_repeated_dirty();
    return elements.empty();
  }
  return false;
}

[[gnu::always_inline]] inline void JoinShard::delta_query(const plan::DeltaQuery& delta_query, const Element* changed,
                                                          bool block_gains) {
  const bool can_only_clear = block_gains != delta_query.witness_raises;
  if (can_only_clear && !standing_.has_any(delta_query.clause)) return;
  if (!delta_query.key_index || !shares_key(delta_query, changed)) search_from(changed, delta_query.search);
}

[[gnu::always_inline]] inline void JoinShard::enter(const Delta& delta) {
  const plan::Feed& feed = network_.feeds[delta.source];
  for (const std::uint32_t index : feed.indexes) searcher_.index(index).insert(delta.element);
  for (const plan::DeltaQuery& one : feed.delta_queries) delta_query(one, delta.element, true);
  witnesses_concerned_ |= feed.concerns_witnesses;
  if (!feed.concerns_aggregates) return;
  for (const std::uint32_t number : feed.summaries) {
    KeyedSummary& summary = *summaries_[number];
    if (summary.lags()) {
      lagging_.push_back({&summary, delta.element});
    } else {
      summary.add(delta.element);
    }
  }
  reviews_concerned_ |= !feed.reviews.empty();
}

[[gnu::always_inline]] inline void JoinShard::leave(const Delta& delta) {
  const plan::Feed& feed = network_.feeds[delta.source];
  for (const plan::DeltaQuery& one : feed.delta_queries) delta_query(one, delta.element, false);
  for (const std::uint32_t index : feed.indexes) searcher_.index(index).erase(delta.element);
  if (standing_.mentions(delta.element, delta.source)) [[unlikely]]
    clear_all_with(delta);
  witnesses_concerned_ |= feed.concerns_witnesses;
  if (!feed.concerns_aggregates) return;
  for (const std::uint32_t number : feed.summaries) summaries_[number]->remove(delta.element);
  reviews_concerned_ |= !feed.reviews.empty();
}

/// Takes the first step, which may be empty, and returns where the next begins.
[[gnu::always_inline]] inline const Delta* JoinShard::check_step(const Delta* first, const Delta* end) {
  // Entries first, so that replacing a key's only witness disturbs nothing.
  const Delta* last = first;
  for (; last != end && last->step == step_; ++last) {
    if (last->enters) enter(*last);
  }
  const Step step{first, last};
  for (const Delta& delta : step) {
    if (!delta.enters) leave(delta);
  }
  if (witnesses_concerned_) update_witnesses(step);
  if (reviews_concerned_) review(step);
  if (!dirty_.empty()) recheck_dirty(step);
  for (const Delta& delta : step) {
    if (delta.enters) search_from(delta.element, network_.feeds[delta.source].violations);
  }
  if (!lagging_.empty()) catch_up();
  return last;
}

/// All the deltas are entries of one step, into a shard that is empty. So nothing can be dirty but the linkless.
[[gnu::noinline]] const Delta* JoinShard::restore(const Delta* first, const Delta* end) {
  const Step step{first, end};
  for (const Delta& delta : step) {
    const plan::Feed& feed = network_.feeds[delta.source];
    if (constexpr std::ptrdiff_t lookahead = 8; end - &delta > lookahead) {
      const Delta& coming = (&delta)[lookahead];
      for (const std::uint32_t index : network_.feeds[coming.source].indexes)
        searcher_.index(index).prefetch(coming.element);
    }
    for (const std::uint32_t index : feed.indexes) searcher_.index(index).insert(delta.element);
    for (const std::uint32_t number : feed.summaries) summaries_[number]->add(delta.element);
    witnesses_concerned_ |= feed.concerns_witnesses;
    searcher_.cancellation().count();
  }
  if (witnesses_concerned_) update_witnesses(step);
  recheck_dirty({});
  for (const Delta& delta : execution_.blamed->empty() ? Step{} : step) {
    if (std::ranges::binary_search(*execution_.blamed, delta.element->arrival))
      search_from(delta.element, network_.feeds[delta.source].violations);
  }
  return end;
}

void JoinShard::check(std::span<const Delta>& deltas, std::vector<ops::LinkEvent>& events, std::size_t enough) {
  events_ = &events;
  const bool restores = execution_.blamed != nullptr;
  const Delta *next = deltas.data(), *const end = next + deltas.size();
  for (bool first_step = !dirty_.empty(); first_step || next != end; first_step = false) {
    constexpr std::ptrdiff_t lookahead = 12;
    if (end - next > lookahead) base::prefetch<3>(next[lookahead].element->words(4));
    step_ = first_step ? 0 : next->step;
    deltas = {next, end};
    next = restores ? restore(next, end) : check_step(next, end);
    if (emitted_ == 0) continue;
    put_in_order(std::span{events}.last(emitted_));
    emitted_ = raised_ = 0;
    if (events.size() >= enough) break;
  }
  deltas = {next, end};
}

bool JoinShard::shares_key(const plan::DeltaQuery& delta_query, const Element* element) {
  scope_.bound[0] = element;
  const auto is_peer = [&](const Element* other) {
    return (scope_.bound[1] = other) != element && delta_query.same_key(scope_);
  };
  const index::Index& index = searcher_.index(*delta_query.key_index);
  const index::Bucket* group = index.find(*index.words_of(element));
  return group &&
         (group->large_bucket() ? group->large_bucket()->scan(is_peer) : std::ranges::any_of(group->few(), is_peer));
}

/// The indexes are up to date. Where that hides a change, because an element around it has just gone, that element's
/// own search finds the same bindings.
void JoinShard::review(Step step) {
  reviews_concerned_ = false;
  for (const Delta& delta : step) {
    for (const plan::Fork& search : network_.feeds[delta.source].reviews) search_from(delta.element, search);
  }
}

void JoinShard::update_witnesses(Step step) {
  witnesses_concerned_ = false;
  const auto for_each = [&](bool enters, std::vector<std::uint32_t> plan::Feed::*blocks, const auto& update) {
    for (const Delta& delta : step) {
      if (delta.enters != enters) continue;
      for (const std::uint32_t block : network_.feeds[delta.source].*blocks) update(block, delta.element);
    }
  };
  for_each(false, &plan::Feed::owner_in, [this](std::uint32_t block, const Element* owner) {
    if (witnesses_[block].forget_owner(owner)) return;
    for (const std::uint32_t index : network_.blocks[block].lacking) searcher_.index(index).erase(owner);
  });
  for_each(true, &plan::Feed::witness_in,
           [this](std::uint32_t block, const Element* witness) { cover_owners(block, witness); });
  for_each(false, &plan::Feed::witness_in, [this](std::uint32_t block, const Element* witness) {
    owners_.clear();
    witnesses_[block].forget_witness(witness, owners_);
    std::ranges::sort(owners_, {}, &Element::arrival);  // An index is quickest in this order.
    for (const Element* owner : owners_) {
      if (seek_witness(block, owner)) continue;
      for (const plan::DeltaQuery& one : network_.blocks[block].delta_queries) delta_query(one, owner, false);
    }
  });
  for_each(true, &plan::Feed::owner_in,
           [this](std::uint32_t block, const Element* owner) { seek_witness(block, owner); });
}

bool JoinShard::seek_witness(std::uint32_t block, const Element* owner) {
  scope_.bound[0] = owner;
  if (search(network_.blocks[block].witness, scope_)) {
    witnesses_[block].assign(owner, witness_found_);
    return true;
  }
  for (const std::uint32_t index : network_.blocks[block].lacking) searcher_.index(index).insert(owner);
  return false;
}

void JoinShard::cover_owners(std::uint32_t block, const Element* witness) {
  const plan::Block& plan = network_.blocks[block];
  owners_.clear();
  search_from(witness, plan.owners);
  for (const Element* owner : owners_) {
    if (witnesses_[block].covers(owner)) continue;
    witnesses_[block].assign(owner, witness);
    for (const std::uint32_t index : plan.lacking) searcher_.index(index).erase(owner);
    for (const plan::DeltaQuery& one : plan.delta_queries) delta_query(one, owner, true);
  }
}

void JoinShard::catch_up() {
  for (const auto& [summary, element] : lagging_) summary->add(element);
  lagging_.clear();
}

void JoinShard::remove_repeated_dirty() {
  std::sort(dirty_.begin(), dirty_.end());
  dirty_.erase(std::unique(dirty_.begin(), dirty_.end()), dirty_.end());
  distinct_dirty_ = dirty_.size();
}

void JoinShard::recheck_dirty(Step step) {
  if (dirty_.size() > 1) remove_repeated_dirty();
  constexpr std::size_t few = 8;
  const auto place = [](const Delta& delta) { return std::pair{delta.element, std::uint32_t{delta.source}}; };
  if (step.size() > few) {
    sorted_step_.assign(step.begin(), step.end());
    std::ranges::sort(sorted_step_, {}, place);
  }
  const auto has_changed = [&](std::pair<const Element*, std::uint32_t> sought) {
    return step.size() > few ? std::ranges::binary_search(sorted_step_, sought, {}, place)
                             : std::ranges::find(step, sought, place) != step.end();
  };
  for (const auto& [number, bound] : dirty_) {
    searcher_.cancellation().count();
    const plan::ClausePlan& clause = network_.clauses[number];
    const Elements elements{bound.data(), bound.size()};
    // One with an element that left is cleared already, and one with an element that entered is about to be sought.
    bool stays = true;
    for (std::size_t i = 0; i < elements.size(); ++i) {
      scope_.bound[i] = elements[i];
      stays = stays && !has_changed({elements[i], clause.feeds[i]});
    }
    if (!stays) continue;
    if (clause.violated(scope_)) {
      raise(number, elements);
    } else if (standing_.erase(number, elements)) {
      emit(number, false, elements);
    }
  }
  dirty_.clear();
  distinct_dirty_ = 0;
}

void JoinShard::clear_all_with(const Delta& exit) {
  standing_.forget(exit.element, exit.source,
                   [this](std::uint32_t clause, Elements elements) { emit(clause, false, elements); });
}

void JoinShard::raise(std::uint32_t clause, Elements elements) {
  if (!standing_.insert(clause, elements)) return;
  if (++raised_ > execution_.max_violations) throw ops::TooManyRaised{network_.clauses[clause].constraint};
  emit(clause, true, elements);
}

void JoinShard::emit(std::uint32_t clause, bool raised, Elements elements) {
  events_->push_back(event_of(clause, raised, elements));
  ++emitted_;
}

ops::LinkEvent JoinShard::event_of(std::uint32_t clause, bool raised, Elements elements) const {
  const plan::ClausePlan& plan = network_.clauses[clause];
  ops::LinkEvent event{step_, plan.constraint, raised};
  for (std::size_t i = 0; i < elements.size(); ++i) event.link.push_back({plan.variables[i], elements[i]});
  if (!raised || plan.readings.empty()) return event;
  expr::Scope own = scope();
  std::ranges::copy(elements, own.bound.begin());
  reason::Readings readings;
  readings.values.resize(plan.aggregates);
  for (const auto& [place, term] : plan.readings) readings.values[place] = term(own);
  event.readings = std::make_shared<const reason::Readings>(std::move(readings));
  return event;
}

void JoinShard::standing(std::uint32_t constraint, std::vector<ops::LinkEvent>& events) {
  for (const plan::ClausePlan& clause :
       std::ranges::equal_range(network_.clauses, constraint, {}, &plan::ClausePlan::constraint)) {
    const auto number = static_cast<std::uint32_t>(&clause - network_.clauses.data());

    // There may be millions, and growing by doubling would need three times their memory for a moment.
    events.reserve(events.size() + standing_.count(number));
    standing_.for_each(number, [&](Elements elements) { events.push_back(event_of(number, true, elements)); });
  }
}

}  // namespace infuse::join
