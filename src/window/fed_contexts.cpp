#include "window/fed_contexts.hpp"

#include <algorithm>
#include <map>

#include "store/refusals.hpp"

namespace infuse::window {
namespace {

using base::Element;

/// Those that the element is bound for, in order.
[[gnu::always_inline]] inline void for_each_cohort(const Element& element, const plan::Layout& layout,
                                                   const auto& visit) {
  for (std::uint32_t first = 0; first < layout.cohorts; first += 64) {
    std::uint64_t bits = element.words(layout.words)[first / 64];
    if (layout.cohorts - first < 64) bits &= (std::uint64_t{1} << (layout.cohorts - first)) - 1;
    for (; bits != 0; bits &= bits - 1)
      visit(layout.first_cohort + first + static_cast<std::uint32_t>(std::countr_zero(bits)));
  }
}

void unbind(Element& element, const plan::Layout& layout, std::uint32_t cohort) {
  const std::uint32_t bit = cohort - layout.first_cohort;
  element.words(layout.words)[bit / 64] &= ~(std::uint64_t{1} << bit % 64);
}

}  // namespace

FedContexts::FedContexts(const plan::Layouts& layouts, Ledger& ledger, ComputedFields& computed, bool follows_records)
    : layouts_(layouts),
      ledger_(ledger),
      computed_(computed),
      follows_records_(follows_records),
      timers_(add_cohorts()),
      departure_logs_(layouts.departure_logs.size()) {}

/// Returns how many queues they need.
std::size_t FedContexts::add_cohorts() {
  std::map<std::pair<Duration, const plan::Cohort*>, std::size_t> queues;
  for (const plan::Cohort& plan : layouts_.cohorts) {
    // A hold delays a passed context's timers, which would be out of order among the others.
    const auto queue_for = [&](Duration offset) {
      return queues.try_emplace({offset, plan.window.passed ? &plan : nullptr}, queues.size()).first->second;
    };
    Cohort& cohort =
        cohorts_.emplace_back(Cohort{plan, ledger_.log().gates_of(static_cast<std::uint32_t>(cohorts_.size()))});
    const language::Window& window = plan.window;
    if (!window.last && window.after == Duration::zero()) cohort.only_keep = window.keep;
    if (window.last) cohort.newest = std::make_unique<Newest>(window);
    if (window.keep && !window.last) cohort.exits = queue_for(*window.keep);
    if (window.after > Duration::zero()) cohort.entries = queue_for(window.after);
  }
  return queues.size();
}

[[gnu::always_inline]] inline void FedContexts::note_departure(const Cohort& cohort, const Element& element,
                                                               Time time) {
  if (expects_order_) return;
  for (const std::uint32_t log : cohort.plan.departure_logs)
    departure_logs_[log].note(hash_of_fields(element, layouts_.departure_logs[log].key), time);
}

[[gnu::always_inline]] inline void FedContexts::fire(const Timer& timer) {
  const Cohort& cohort = cohorts_[timer.cohort];
  if (!cohort.only_keep) [[unlikely]] {
    if (timer.enters) return ledger_.enter(cohort.gates, timer.element);
    if (cohort.newest) cohort.newest->expire(*timer.element);
  }
  note_departure(cohort, *timer.element, ledger_.clock());
  ledger_.leave(cohort.gates, timer.element);
}

[[gnu::always_inline]] inline void FedContexts::move_clock(Time time) {
  for (Time instant; (instant = timers_.next()) <= time; ledger_.end_step()) {
    ledger_.set_clock(instant);
    if (ledger_.steps() == Steps::change) [[unlikely]] {
      fall_due_one_by_one();
      continue;
    }
    do fire(timers_.take());
    while (timers_.next() == instant);
  }
  ledger_.set_clock(time);
  computed_.forget_expired();
}

[[gnu::always_inline]] inline void FedContexts::arrive(std::uint32_t number, Element* element) {
  const Cohort& cohort = cohorts_[number];
  if (!cohort.only_keep) [[unlikely]]
    return arrive_otherwise(number, element);
  ledger_.hold(element);
  timers_.set(cohort.exits, element->time + *cohort.only_keep, element, number, false);
  ledger_.enter(cohort.gates, element);
  ledger_.end_change();
}

[[gnu::noinline]] void FedContexts::arrive_otherwise(std::uint32_t number, Element* element) {
  const Cohort& cohort = cohorts_[number];
  if (cohort.newest) return arrive_among_newest(number, element);
  const auto& [after, keep, last, per, momentary, passed] = cohort.plan.window;
  if (momentary) return ledger_.enter(cohort.gates, element);
  ledger_.hold(element);
  if (keep) timers_.set(cohort.exits, element->time + *keep, element, number, false);
  if (after > Duration::zero() && element->time + after > ledger_.clock()) {
    return timers_.set(cohort.entries, element->time + after, element, number, true);
  }
  ledger_.enter(cohort.gates, element);
  ledger_.end_change();
}

std::optional<Refusal> FedContexts::push(std::span<Element* const>& elements, const plan::Layout& layout) {
  const Element* mover = nullptr;
  std::optional<Refusal> refusal;
  auto next = elements.begin();
  do {
    Element* element = *next++;
    ledger_.stamp(*element, layout);
    if (element->time > ledger_.clock() && follows_records_) {
      move_clock(element->time);
      mover = element;
    }
    if (!layout.computed.empty()) element = computed_.finish(element, layout, std::nullopt);
    if (element->time < ledger_.clock() || !ledger_.has_room_for(1)) [[unlikely]] {
      note_mover(mover);
      refusal = screen(*element, layout);
      if (refusal) {
        ledger_.retire_unless_held(element);
        break;
      }
    }
    if (layout.traced) ledger_.log().trace(element);
    for_each_cohort(
        *element, layout, [&](std::uint32_t number) __attribute__((always_inline)) { arrive(number, element); });
    ledger_.end_step();
    if (!layout.memories.empty()) remember(element, layout);
    if (layout.momentary_cohort) {
      const Cohort& range = cohorts_[*layout.momentary_cohort];
      note_departure(range, *element, element->time);
      ledger_.log().write(range.gates, element, false);
      ledger_.end_step();
    }
    if (element->holds == 0) ledger_.retire_unless_held(element);
  } while (next != elements.end() && !ledger_.log().is_full());
  note_mover(mover);
  elements = {next, elements.end()};
  return refusal;
}

std::optional<Refusal> FedContexts::accept(Element*& element, const plan::Layout& layout) {
  if (!layout.computed.empty()) element = computed_.finish(element, layout, std::nullopt);
  if (element->time >= ledger_.clock() && ledger_.has_room_for(1)) return std::nullopt;
  std::optional<Refusal> refusal = screen(*element, layout);
  if (refusal) ledger_.retire_unless_held(element);
  return refusal;
}

void FedContexts::enter_unless_passed(Element* element, const plan::Layout& layout) {
  if (layout.traced) ledger_.log().trace(element);
  for_each_cohort(*element, layout, [&](std::uint32_t number) {
    if (!cohorts_[number].plan.window.passed) arrive(number, element);
  });
  if (!layout.memories.empty()) remember(element, layout);
}

void FedContexts::enter_passed(Element* element, const plan::Layout& layout) {
  for_each_cohort(*element, layout, [&](std::uint32_t number) {
    if (cohorts_[number].plan.window.passed && !is_over(number, *element)) arrive(number, element);
  });
}

void FedContexts::leave_range(Element* element, const plan::Layout& layout) {
  note_departure(cohorts_[*layout.momentary_cohort], *element, element->time);
  ledger_.log().strike(*layout.momentary_cohort, element, false, true);
}

/// Its timers stay, and find no marks to write.
void FedContexts::drop(Element* element, const plan::Layout& layout, bool had_passed) {
  for_each_cohort(*element, layout, [&](std::uint32_t number) {
    const Cohort& cohort = cohorts_[number];
    const language::Window& window = cohort.plan.window;
    if (window.passed && !had_passed) return;
    const bool has_entered = window.after == Duration::zero() || element->time + window.after <= ledger_.clock();
    const bool is_present =
        cohort.newest ? cohort.newest->contains(element) : has_entered && !is_over(number, *element);
    ledger_.log().strike(number, element, !window.passed, is_present);
    if (!window.passed || !cohort.newest || !is_present) return;
    if (window.keep) timers_.cancel({element->time + *window.keep, element, number, false});
    cohort.newest->erase(element);
    ledger_.release(element);
  });
}

bool FedContexts::is_over(std::uint32_t number, const Element& element) const {
  const std::optional<Duration> keep = cohorts_[number].plan.window.keep;
  return keep && element.time + *keep <= ledger_.clock();
}

[[gnu::noinline]] void FedContexts::remember(Element* element, const plan::Layout& layout) {
  for (Memory* memory : computed_.memories_of(layout)) memory->remember(element);
}

void FedContexts::note_mover(const Element* mover) {
  if (mover) set_mover(mover->id), mover_tag_ = mover->tag;
}

void FedContexts::advance(Time time, const Element* mover) {
  if (time <= ledger_.clock()) return;
  move_clock(time);
  mover_ = {};
  mover_tag_.reset();
  note_mover(mover);
}

std::optional<Time> FedContexts::next_due() const {
  return timers_.next() == never ? std::nullopt : std::optional{timers_.next()};
}

[[gnu::noinline]] void FedContexts::fall_due_one_by_one() {
  due_.clear();
  while (timers_.next() == ledger_.clock()) due_.push_back(timers_.take());
  std::ranges::sort(due_, {}, [this](const Timer& timer) {
    return std::tuple{timer.enters, cohorts_[timer.cohort].plan.name_rank, timer.element->arrival};
  });
  for (const Timer& timer : due_) {
    fire(timer);
    ledger_.end_change();
  }
}

[[gnu::noinline]] std::optional<Refusal> FedContexts::screen(Element& element, const plan::Layout& layout) {
  if (element.time < ledger_.clock() && misses_every_context(element, layout)) return refuse_as_late(element);
  if (!ledger_.has_room_for(1) &&
      (would_add_one(element, layout, false) || would_add_one(element, layout, !layout.hold)))
    return store::refuse_for_room(store::label_of(element), ledger_.max_live());
  return std::nullopt;
}

/// Of a late record's cohorts, drops those whose time is over, and says whether that was all of them.
bool FedContexts::misses_every_context(Element& element, const plan::Layout& layout) {
  ++late_;
  element.mark_as_late();
  note_missed_partners(element, layout);
  bool missed = false, in_time = false;
  for_each_cohort(element, layout, [&](std::uint32_t number) {
    const bool over = is_over(number, element);
    (over ? missed : in_time) = true;
    if (!over) return;
    unbind(element, layout, number);
    note_miss(element, number);
    note_departure(cohorts_[number], element, element.time + *cohorts_[number].plan.window.keep);
  });
  return missed && !in_time;
}

[[gnu::noinline]] void FedContexts::note_miss(Element& element, std::uint32_t number) {
  const plan::Layout& layout = *std::ranges::find_if(
      layouts_.types, [number](const plan::Layout& type) { return number - type.first_cohort < type.cohorts; });
  for (const std::uint32_t context : cohorts_[number].plan.contexts) {
    if (!plan::has_bit(element.words(layout.words), layouts_.contexts[context].bit)) continue;
    missed_ += layouts_.contexts[context].stands_for;
    note_too_late(element, cohorts_[number].plan.is_screened);
  }
}

void FedContexts::expect_order(bool is_expected) {
  if (expects_order_ && !is_expected) {
    for (DepartureLog& log : departure_logs_) log.note_for_every_key(ledger_.clock());
  }
  expects_order_ = is_expected;
}

void FedContexts::note_missed_partners(Element& element, const plan::Layout& layout) {
  expect_order(false);
  for_each_cohort(element, layout, [&](std::uint32_t number) {
    const plan::Cohort& cohort = cohorts_[number].plan;
    const Time entry = element.time + cohort.window.after;
    for (const plan::Meeting& meeting : cohort.meetings) {
      if (departure_logs_[meeting.log].has_any_after(hash_of_fields(element, meeting.key), entry))
        note_too_late(element, meeting.is_resolved && cohort.is_screened);
    }
  });
  for (const Memory* memory : computed_.memories_of(layout)) {
    if (memory->is_too_late_for(element)) note_too_late(element, layout.resolves_by_memory);
  }
}

void FedContexts::note_too_late(Element& element, bool was_for_a_resolved_constraint) {
  if (was_for_a_resolved_constraint) element.mark_as_unscreened();
  if (last_too_late_ == element.arrival) return;
  last_too_late_ = element.arrival;
  if (too_late_.records == 0) too_late_ = {0, {}, element.tag, element.time, ledger_.clock(), mover_tag_};
  ++too_late_.records;
  too_late_.enough_reorder = std::max(too_late_.enough_reorder, ledger_.clock() - element.time);
}

bool FedContexts::is_awaited(const Element& element, const plan::Layout& layout) const {
  bool awaited = false;
  for_each_cohort(element, layout, [&](std::uint32_t number) {
    const Duration after = cohorts_[number].plan.window.after;
    awaited |= after > Duration::zero() && element.time + after > ledger_.clock();
  });
  return awaited;
}

Refusal FedContexts::refuse_as_late(const Element& element) const {
  const std::string mover =
      mover_.missing() ? "the clock was advanced" : fmt::format("record {} moved the clock", to_string(mover_));
  return store::refuse(Refusal::Reason::too_late, store::label_of(element),
                       fmt::format("too late: its time is {}, and {} to {}", to_string(element.time), mover,
                                   to_string(ledger_.clock())));
}

/// Whether it would stay anywhere, and not evict an element from the last place that holds it.
bool FedContexts::would_add_one(const Element& element, const plan::Layout& layout, bool passes) const {
  bool stays = layout.hold.has_value(), frees = false;
  std::map<const Element*, std::uint32_t> evictions;
  const auto evict = [&](const Element* old) { frees |= old && ++evictions[old] == old->holds; };
  for_each_cohort(element, layout, [&](std::uint32_t number) {
    if (cohorts_[number].plan.window.passed && !passes) return;
    const std::unique_ptr<Newest>& newest = cohorts_[number].newest;
    const Element* oldest = newest ? newest->oldest_if_full(newest->peers_of(element)) : nullptr;
    if ((oldest && element.time < oldest->time) || number == layout.momentary_cohort) return;
    evict(oldest);
    stays = true;
  });
  for (const Memory* memory : computed_.memories_of(layout)) {
    evict(memory->recalled());
    stays |= memory->would_keep(element);
  }
  return stays && !frees;
}

void FedContexts::arrive_among_newest(std::uint32_t number, Element* element) {
  const Cohort& cohort = cohorts_[number];
  const std::optional<Duration> keep = cohort.plan.window.keep;
  Newest::Peers* const peers = cohort.newest->peers_of(*element);
  if (Element* const oldest = cohort.newest->oldest_if_full(peers)) {
    if (element->time < oldest->time) return note_miss(*element, number);
    if (keep) timers_.cancel({oldest->time + *keep, oldest, number, false});
    peers->erase_oldest();
    note_departure(cohort, *oldest, element->time);
    ledger_.leave(cohort.gates, oldest);
    ledger_.end_change();
  }
  cohort.newest->insert(element, peers);
  enter_among_newest(number, element);
}

inline void FedContexts::enter_among_newest(std::uint32_t number, Element* element) {
  const std::optional<Duration> keep = cohorts_[number].plan.window.keep;
  ledger_.hold(element);
  if (keep) timers_.set_cancellable({element->time + *keep, element, number, false});
  ledger_.enter(cohorts_[number].gates, element);
  ledger_.end_change();
}

void FedContexts::shortlist(Element* element, const plan::Layout& layout, const Known& known) {
  for_each_cohort(*element, layout, [&](std::uint32_t number) {
    const Cohort& cohort = cohorts_[number];
    bool belongs = number != layout.momentary_cohort && !is_over(number, *element);
    if (cohort.plan.window.passed) {
      if (element->fate == Element::Fate::undecided) return;
      // Elsewhere a withdrawn record keeps its timers, as `drop` leaves them.
      belongs &= cohort.newest ? element->fate == Element::Fate::passed : element->fate != Element::Fate::dropped;
      if (const auto members = known.find(number); members != known.end())
        belongs &= std::ranges::binary_search(members->second, element->arrival);
    }
    if (!belongs) return unbind(*element, layout, number);
    if (!cohort.newest) return;
    Newest::Peers* const peers = cohort.newest->peers_of(*element);
    if (Element* const oldest = cohort.newest->oldest_if_full(peers)) {
      if (element->time < oldest->time) return unbind(*element, layout, number);
      peers->erase_oldest();
      unbind(*oldest, layout, number);
    }
    cohort.newest->insert(element, peers);
  });
}

void FedContexts::readmit(Element* element, const plan::Layout& layout) {
  for_each_cohort(*element, layout, [&](std::uint32_t number) {
    const bool passed = cohorts_[number].plan.window.passed;
    if (passed && element->fate == Element::Fate::undecided) return;
    if (element->is_dropped()) ledger_.log().strike(number, element, !passed, false);
    cohorts_[number].newest ? enter_among_newest(number, element) : arrive(number, element);
  });
}

}  // namespace infuse::window
