#include "window/fed_contexts.hpp"

#include <algorithm>
#include <map>

#include "store/refusals.hpp"
#include "window/fed_contexts_inline.hpp"

namespace infuse::window {
namespace {

using base::Element;

void unbind(Element& element, const plan::ElementLayout& layout, std::uint32_t window_group) {
  const std::uint32_t bit = window_group - layout.first_window_group;
  element.words(layout.words)[bit / 64] &= ~(std::uint64_t{1} << bit % 64);
}

}  // namespace

FedContexts::FedContexts(const plan::ElementLayouts& layouts, DeltaWriter& writer, ComputedFields& computed,
                         bool follows_records)
    : layouts_(layouts),
      writer_(writer),
      computed_(computed),
      follows_records_(follows_records),
      timers_(add_window_groups()),
      departure_logs_(layouts.departure_logs.size()) {}

/// Returns how many queues they need.
std::size_t FedContexts::add_window_groups() {
  std::map<std::pair<Duration, const plan::WindowGroup*>, std::size_t> queues;
  for (const plan::WindowGroup& plan : layouts_.window_groups) {
    // A hold delays a passed context's timers, which would be out of order among the others.
    const auto queue_for = [&](Duration offset) {
      return queues.try_emplace({offset, plan.window.passed ? &plan : nullptr}, queues.size()).first->second;
    };
    WindowGroup& window_group = window_groups_.emplace_back(
        WindowGroup{plan, writer_.log().mark_words_of(static_cast<std::uint32_t>(window_groups_.size()))});
    const language::Window& window = plan.window;
    if (!window.last && window.after == Duration::zero()) window_group.only_keep = window.keep;
    if (window.last) window_group.newest = std::make_unique<Newest>(window);
    if (window.keep && !window.last) window_group.exits = queue_for(*window.keep);
    if (window.after > Duration::zero()) window_group.entries = queue_for(window.after);
  }
  return queues.size();
}

[[gnu::noinline]] void FedContexts::arrive_otherwise(std::uint32_t number, Element* element) {
  const WindowGroup& window_group = window_groups_[number];
  if (window_group.newest) return arrive_among_newest(number, element);
  const auto& [after, keep, last, per, momentary, passed, looks_ahead] = window_group.plan.window;
  if (momentary) return writer_.enter(window_group.mark_words, element);
  writer_.retain(element);
  if (keep) timers_.set(window_group.exits, element->time + *keep, element, number, false);
  if (after > Duration::zero() && element->time + after > writer_.clock()) {
    return timers_.set(window_group.entries, element->time + after, element, number, true);
  }
  writer_.enter(window_group.mark_words, element);
  writer_.end_change();
}

void FedContexts::enter_look_ahead_group(Element* element, const plan::ElementLayout& layout) {
  computed_.finish_look_ahead(element, layout);
  if (element->is_dropped()) writer_.log().erase_marks(*layout.look_ahead_group, element, true, false);
  if (layout.traced) writer_.log().trace(element, looked_ahead);
  arrive(*layout.look_ahead_group, element);
}

void FedContexts::enter_passed(Element* element, const plan::ElementLayout& layout) {
  computed_.finish_passed(element, layout);
  for_each_window_group(*element, layout, [&](std::uint32_t number) {
    if (window_groups_[number].plan.window.passed && !is_over(number, *element)) arrive(number, element);
  });
}

/// Its timers stay, and find no marks to write.
void FedContexts::drop(Element* element, const plan::ElementLayout& layout, bool had_passed) {
  for_each_window_group(*element, layout, [&](std::uint32_t number) {
    const WindowGroup& window_group = window_groups_[number];
    const language::Window& window = window_group.plan.window;
    if (window.passed && !had_passed) return;
    const bool has_entered = window.after == Duration::zero() || element->time + window.after <= writer_.clock();
    const bool is_present =
        window_group.newest ? window_group.newest->contains(element) : has_entered && !is_over(number, *element);
    writer_.log().erase_marks(number, element, !window.passed, is_present);
    if (!window.passed || !window_group.newest || !is_present) return;
    if (window.keep) timers_.cancel({element->time + *window.keep, element, number, false});
    window_group.newest->erase(element);
    writer_.release(element);
  });
}

bool FedContexts::is_over(std::uint32_t number, const Element& element) const {
  const std::optional<Duration> keep = window_groups_[number].plan.window.keep;
  return keep && element.time + *keep <= writer_.clock();
}

[[gnu::noinline]] void FedContexts::remember(Element* element, const plan::ElementLayout& layout) {
  for (LastValueTable* table : computed_.tables_of(layout)) table->remember(element);
}

void FedContexts::advance(Time time, const Element* mover) {
  if (time > writer_.clock()) move_clock(time, mover);
}

std::optional<Time> FedContexts::next_due() const {
  return timers_.next() == never ? std::nullopt : std::optional{timers_.next()};
}

[[gnu::noinline]] void FedContexts::fall_due_one_by_one() {
  due_.clear();
  while (timers_.next() == writer_.clock()) due_.push_back(timers_.take());
  std::ranges::sort(due_, {}, [this](const Timer& timer) {
    return std::tuple{timer.enters, window_groups_[timer.window_group].plan.name_rank, timer.element->arrival};
  });
  for (const Timer& timer : due_) {
    fire(timer);
    writer_.end_change();
  }
}

[[gnu::noinline]] std::optional<Refusal> FedContexts::finish(Element*& element, const plan::ElementLayout& layout) {
  const series::SeriesTable* const series = computed_.series_of(layout);
  if (series != nullptr && series->size() >= writer_.max_live() && !series->has_series_of(*element)) {
    return store::refuse(Refusal::Reason::too_many_elements, store::label_of(*element),
                         fmt::format("it would pass the limit of {} series", writer_.max_live()));
  }

  element = computed_.finish(element, layout, std::nullopt);
  if (series != nullptr && series->order() != series::Order::in_order)
    note_too_late(*element, series->order() == series::Order::older && layout.is_screened_by_history);
  return std::nullopt;
}

[[gnu::noinline]] std::optional<Refusal> FedContexts::screen(Element& element, const plan::ElementLayout& layout) {
  // A series goes by its own times, so it has a use for a record that is too late for every context.
  if (element.time < writer_.clock() && misses_every_context(element, layout) && layout.series_terms.empty())
    return refuse_as_late(element);
  if (!writer_.has_room_for(1) &&
      (would_add_one(element, layout, false) || would_add_one(element, layout, !layout.hold)))
    return store::refuse_for_room(store::label_of(element), writer_.max_live());
  return std::nullopt;
}

/// Of a late record's window groups, drops those whose time is over, and says whether that was all of them.
bool FedContexts::misses_every_context(Element& element, const plan::ElementLayout& layout) {
  ++late_;
  element.mark_as_late();
  note_missed_partners(element, layout);
  bool missed = false, in_time = false;
  for_each_window_group(element, layout, [&](std::uint32_t number) {
    const bool over = is_over(number, element);
    (over ? missed : in_time) = true;
    if (!over) return;
    unbind(element, layout, number);
    note_miss(element, number);
    note_departure(window_groups_[number], element, element.time + *window_groups_[number].plan.window.keep);
  });
  return missed && !in_time;
}

[[gnu::noinline]] void FedContexts::note_miss(Element& element, std::uint32_t number) {
  const plan::ElementLayout& layout = *std::ranges::find_if(layouts_.types, [number](const plan::ElementLayout& type) {
    return number - type.first_window_group < type.window_groups;
  });
  for (const std::uint32_t context : window_groups_[number].plan.contexts) {
    if (!plan::has_bit(element.words(layout.words), layouts_.contexts[context].bit)) continue;
    missed_ += layouts_.contexts[context].stands_for;
    note_too_late(element, window_groups_[number].plan.is_screened);
  }
}

void FedContexts::expect_order(bool is_expected) {
  if (expects_order_ && !is_expected) {
    for (DepartureLog& log : departure_logs_) log.note_for_every_key(writer_.clock());
  }
  expects_order_ = is_expected;
}

void FedContexts::note_missed_partners(Element& element, const plan::ElementLayout& layout) {
  expect_order(false);
  for_each_window_group(element, layout, [&](std::uint32_t number) {
    const plan::WindowGroup& window_group = window_groups_[number].plan;
    const Time entry = element.time + window_group.window.after;
    for (const plan::Meeting& meeting : window_group.meetings) {
      if (departure_logs_[meeting.log].has_any_after(hash_of_fields(element, meeting.key), entry))
        note_too_late(element, meeting.is_resolved && window_group.is_screened);
    }
  });
  for (const LastValueTable* table : computed_.tables_of(layout)) {
    if (table->is_too_late_for(element)) note_too_late(element, layout.is_screened_by_history);
  }
}

void FedContexts::note_too_late(Element& element, bool was_for_a_resolved_constraint) {
  if (was_for_a_resolved_constraint) element.mark_as_unscreened();
  if (last_too_late_ == element.arrival) return;
  last_too_late_ = element.arrival;
  if (too_late_.records == 0) too_late_ = {0, {}, element.tag, element.time, writer_.clock(), mover_tag_};
  ++too_late_.records;
  too_late_.enough_reorder = std::max(too_late_.enough_reorder, writer_.clock() - element.time);
}

bool FedContexts::is_awaited(const Element& element, const plan::ElementLayout& layout) const {
  bool awaited = false;
  for_each_window_group(element, layout, [&](std::uint32_t number) {
    const plan::WindowGroup& plan = window_groups_[number].plan;
    awaited |= plan.is_deadline && element.time + plan.window.after > writer_.clock();
  });
  return awaited;
}

Refusal FedContexts::refuse_as_late(const Element& element) const {
  const std::string mover =
      mover_.missing() ? "the clock was advanced" : fmt::format("record {} moved the clock", to_string(mover_));
  return store::refuse(Refusal::Reason::too_late, store::label_of(element),
                       fmt::format("too late: its time is {}, and {} to {}", to_string(element.time), mover,
                                   to_string(writer_.clock())));
}

/// Whether it would stay anywhere, and not evict an element from the last place that holds it.
bool FedContexts::would_add_one(const Element& element, const plan::ElementLayout& layout, bool passes) const {
  bool stays = layout.hold || layout.look_ahead_group || !layout.passed_checks.empty();
  bool frees = false;
  std::map<const Element*, std::uint32_t> evictions;
  const auto evict = [&](const Element* old) { frees |= old && ++evictions[old] == old->retainers; };
  for_each_window_group(element, layout, [&](std::uint32_t number) {
    if (window_groups_[number].plan.window.passed && !passes) return;
    const std::unique_ptr<Newest>& newest = window_groups_[number].newest;
    const Element* oldest = newest ? newest->oldest_if_full(newest->peers_of(element)) : nullptr;
    if ((oldest && element.time < oldest->time) || number == layout.momentary_group) return;
    evict(oldest);
    stays = true;
  });
  for (const LastValueTable* table : computed_.tables_of(layout)) {
    evict(table->recalled());
    stays |= table->would_keep(element);
  }
  return stays && !frees;
}

void FedContexts::arrive_among_newest(std::uint32_t number, Element* element) {
  const WindowGroup& window_group = window_groups_[number];
  const std::optional<Duration> keep = window_group.plan.window.keep;
  Newest::Peers* const peers = window_group.newest->peers_of(*element);
  if (Element* const oldest = window_group.newest->oldest_if_full(peers)) {
    if (element->time < oldest->time) return note_miss(*element, number);
    if (keep) timers_.cancel({oldest->time + *keep, oldest, number, false});
    peers->erase_oldest();
    note_departure(window_group, *oldest, element->time);
    writer_.leave(window_group.mark_words, oldest);
    writer_.end_change();
  }
  window_group.newest->insert(element, peers);
  enter_among_newest(number, element);
}

inline void FedContexts::enter_among_newest(std::uint32_t number, Element* element) {
  const std::optional<Duration> keep = window_groups_[number].plan.window.keep;
  writer_.retain(element);
  if (keep) timers_.set_cancellable({element->time + *keep, element, number, false});
  writer_.enter(window_groups_[number].mark_words, element);
  writer_.end_change();
}

void FedContexts::shortlist(Element* element, const plan::ElementLayout& layout, const Known& known) {
  for_each_window_group(*element, layout, [&](std::uint32_t number) {
    const WindowGroup& window_group = window_groups_[number];
    bool belongs = number != layout.momentary_group && !is_over(number, *element);
    if (window_group.plan.window.passed) {
      if (element->fate == Element::Fate::undecided) return;
      // Elsewhere a withdrawn record keeps its timers, as `drop` leaves them.
      belongs &= window_group.newest ? element->fate == Element::Fate::passed : element->fate != Element::Fate::dropped;
      if (const auto members = known.find(number); members != known.end())
        belongs &= std::ranges::binary_search(members->second, element->arrival);
    }
    if (!belongs) return unbind(*element, layout, number);
    if (!window_group.newest) return;
    Newest::Peers* const peers = window_group.newest->peers_of(*element);
    if (Element* const oldest = window_group.newest->oldest_if_full(peers)) {
      if (element->time < oldest->time) return unbind(*element, layout, number);
      peers->erase_oldest();
      unbind(*oldest, layout, number);
    }
    window_group.newest->insert(element, peers);
  });
}

void FedContexts::readmit(Element* element, const plan::ElementLayout& layout) {
  for_each_window_group(*element, layout, [&](std::uint32_t number) {
    const bool passed = window_groups_[number].plan.window.passed;
    if (passed && element->fate == Element::Fate::undecided) return;
    if (element->is_dropped()) writer_.log().erase_marks(number, element, !passed, false);
    if (window_groups_[number].newest) {
      enter_among_newest(number, element);
    } else {
      arrive(number, element);
    }
  });
}

}  // namespace infuse::window
