#include "store/fed_contexts.hpp"

#include <algorithm>
#include <map>

#include "store/refusals.hpp"

namespace infuse::store {

FedContexts::FedContexts(const language::Program& program, const std::vector<std::uint32_t>& shared, Ledger& ledger,
                         plan::Externs& externs)
    : program_(program), ledger_(ledger), contexts_(program.contexts.size()), scope_{&externs} {
  std::vector<std::vector<plan::Router::Route>> routes(program.records.size());
  std::map<std::string_view, std::uint32_t> by_name;
  for (std::uint32_t number = 0; number < contexts_.size(); ++number) {
    const ContextInfo& info = program.context_infos[number];
    ++contexts_[shared[number]].stands_for;
    if (info.managed || shared[number] != number) continue;
    const auto& [where, window] = program.contexts[number];
    routes[static_cast<std::size_t>(info.record - program.records.data())].push_back({number, conjuncts(where)});
    by_name.emplace(info.name, number);

    Context& context = contexts_[number];
    context.window = window;
    if (window.last) context.newest.emplace(window);
    if (window.keep && !window.last) context.exits = timers_.queue_for(*window.keep);
    if (window.after > Duration::zero()) context.entries = timers_.queue_for(window.after);
  }
  for (std::uint32_t rank = 0; const auto& [name, number] : by_name) contexts_[number].name_rank = rank++;
  for (auto& own : routes) routers_.emplace_back(std::move(own));
}

std::optional<Refusal> FedContexts::push(base::OwnedElement owned, bool timed) {
  base::Element* const element = owned.release();
  ledger_.stamp(*element);
  if (!timed) element->time = ledger_.clock();
  if (timed && element->time > ledger_.clock()) {
    move_clock(element->time);
    mover_ = base::is_text(element->id) ? Value{mover_text_.assign(base::text(element->id))} : element->id;
  }

  bound_for_.clear();
  scope_.bound[0] = element;
  routers_[static_cast<std::size_t>(element->record - program_.records.data())].route(scope_, bound_for_);
  if (element->time < ledger_.clock() && misses_every_context(*element)) {
    ledger_.retire(element);
    return refuse_as_late(*element);
  }
  if (!ledger_.has_room_for(1) && grows_the_pool(*element)) {
    ledger_.retire(element);
    return refuse_for_room(*element, *ledger_.max_live());
  }
  if (ledger_.steps() == Steps::change) std::ranges::sort(bound_for_);
  for (const std::uint32_t number : bound_for_) arrive(number, element);
  ledger_.end_step();
  if (element->holds == 0) ledger_.retire(element);
  return std::nullopt;
}

void FedContexts::advance(Time time) {
  if (time <= ledger_.clock()) return;
  move_clock(time);
  mover_ = {};
}

void FedContexts::drain() {
  while (const std::optional<Time> due = next_due()) advance(*due);
}

std::optional<Time> FedContexts::next_due() const {
  return timers_.next() == never ? std::nullopt : std::optional{timers_.next()};
}

void FedContexts::move_clock(Time time) {
  while (timers_.next() <= time && timers_.next() != never) fall_due();
  ledger_.set_clock(time);
}

void FedContexts::fall_due() {
  ledger_.set_clock(timers_.next());
  if (ledger_.steps() == Steps::record) {
    timers_.take_next([this](const Timer& timer) { fire(timer); });
  } else {
    due_.clear();
    timers_.take_next([this](const Timer& timer) { due_.push_back(timer); });
    std::ranges::sort(due_, {}, [this](const Timer& timer) {
      return std::tuple{timer.enters, contexts_[timer.context].name_rank, timer.element->arrival};
    });
    for (const Timer& timer : due_) fire(timer);
  }
  ledger_.end_step();
}

void FedContexts::fire(const Timer& timer) {
  const Member member{timer.element, timer.slot};
  if (timer.enters) {
    ledger_.enter(timer.context, member);
  } else {
    if (std::optional<Newest>& newest = contexts_[timer.context].newest) newest->erase(member);
    ledger_.expire(timer.context, member);
  }
  ledger_.end_change();
}

/// Of a late record's contexts, drops those whose time is over, and says whether that was all of them.
bool FedContexts::misses_every_context(const base::Element& element) {
  ++late_;
  const std::size_t dropped = std::erase_if(bound_for_, [&](std::uint32_t number) {
    const Context& context = contexts_[number];
    const bool over = context.window.keep && element.time + *context.window.keep <= ledger_.clock();
    if (over) missed_ += context.stands_for;
    return over;
  });
  return dropped > 0 && bound_for_.empty();
}

Refusal FedContexts::refuse_as_late(const base::Element& element) const {
  const std::string mover =
      mover_.missing() ? "the clock was advanced" : fmt::format("record {} moved the clock", to_string(mover_));
  return refuse(Refusal::Reason::too_late, label_of(element),
                fmt::format("too late: its time is {}, and {} to {}", to_string(element.time), mover,
                            to_string(ledger_.clock())));
}

/// Whether it would stay anywhere, and not evict an element from the last of its contexts.
bool FedContexts::grows_the_pool(const base::Element& element) {
  bool stays = false;
  std::map<const base::Element*, std::uint32_t> evictions;
  for (const std::uint32_t number : bound_for_) {
    std::optional<Newest>& newest = contexts_[number].newest;
    const Member* oldest = newest ? newest->oldest_if_full(element) : nullptr;
    if (oldest && element.time < oldest->element->time) continue;
    if (oldest && ++evictions[oldest->element] == oldest->element->holds) return false;
    stays = true;
  }
  return stays;
}

void FedContexts::arrive(std::uint32_t number, base::Element* element) {
  const Context& context = contexts_[number];
  if (context.newest) return arrive_among_newest(number, element);
  const Member member = ledger_.reserve(number, element);
  const auto& [after, keep, last, per] = context.window;
  if (keep) timers_.set(context.exits, {element->time + *keep, element, number, member.slot, false});
  if (after > Duration::zero() && element->time + after > ledger_.clock()) {
    return timers_.set(context.entries, {element->time + after, element, number, member.slot, true});
  }
  ledger_.enter(number, member);
  ledger_.end_change();
}

void FedContexts::arrive_among_newest(std::uint32_t number, base::Element* element) {
  Newest& newest = *contexts_[number].newest;
  const std::optional<Duration> keep = contexts_[number].window.keep;
  const auto expiry = [&](Member member) {
    return Timer{member.element->time + *keep, member.element, number, member.slot, false};
  };
  if (const Member* oldest = newest.oldest_if_full(*element)) {
    if (element->time < oldest->element->time) return;
    const Member evicted = *oldest;
    if (keep) timers_.cancel(expiry(evicted));
    newest.erase(evicted);
    ledger_.leave(number, evicted);
    ledger_.end_change();
  }
  const Member member = ledger_.reserve(number, element);
  if (keep) timers_.set_cancellable(expiry(member));
  newest.insert(member);
  ledger_.enter(number, member);
  ledger_.end_change();
}

}  // namespace infuse::store
