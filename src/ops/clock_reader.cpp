#include "ops/clock_reader.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace infuse::ops {

using base::Element;

ClockReader::ClockReader(std::uint32_t constraint, MakeInner make_inner, const ExecutionContext& execution)
    : constraint_(constraint),
      make_inner_(std::move(make_inner)),
      execution_{execution.externs, execution.cancellation, execution.max_violations, nullptr, &clock_},
      inner_(make_inner_(execution_)) {
  clock_.listener = this;
  members_[nullptr];
}

void ClockReader::prepare(std::optional<Time> now, std::uint32_t step) {
  now_ = now;
  step_ = step;
}

void ClockReader::expect(const Element* subject, expr::Change change) {
  Member& member = members_.at(subject);
  std::optional<Schedule::iterator>& own = member.changes[change.follows_calendar ? 1 : 0];
  if (member.is_taken_out || (own && (*own)->first <= change.at)) return;

  Schedule& schedule = schedules_[change.follows_calendar ? 1 : 0];
  if (own) schedule.erase(*std::exchange(own, std::nullopt));
  own = schedule.emplace_hint(schedule.end(), change.at, subject);
}

void ClockReader::unschedule(Member& member) {
  for (std::size_t kind = 0; kind < schedules_.size(); ++kind) {
    if (member.changes[kind]) schedules_[kind].erase(*std::exchange(member.changes[kind], std::nullopt));
  }
}

std::optional<Time> ClockReader::next_change(bool with_calendars) const {
  std::optional<Time> first;
  for (const Schedule& schedule : std::span{schedules_}.first(with_calendars ? 2 : 1)) {
    if (!schedule.empty() && (!first || schedule.begin()->first < first)) first = schedule.begin()->first;
  }
  return first;
}

std::optional<const Element*> ClockReader::first_due() const {
  for (const Schedule& schedule : schedules_) {
    if (!schedule.empty() && schedule.begin()->first <= now_) return schedule.begin()->second;
  }
  return std::nullopt;
}

/// Until the clock is first set, every test of `now` is unknown, and expects no change.
bool ClockReader::is_due() const { return (has_started_ && now_ && !clock_.now) || first_due(); }

void ClockReader::check(std::span<const window::Delta>& deltas, std::vector<LinkEvent>& events,
                        std::size_t /*enough*/) {
  catch_up();
  if (!has_started_ || !deltas.empty()) check_deltas(deltas);
  has_started_ = true;
  deltas = {};
  give_net_events(events);
}

void ClockReader::catch_up() {
  if (!is_due()) {
    clock_.set(now_);
    return;
  }

  std::vector<const Element*> taken;
  if (clock_.now) take_out_due(taken);
  const bool starts_afresh = !clock_.now || first_due();
  for (const Element* element : taken) members_.at(element).is_taken_out = false;

  if (starts_afresh) {
    start_afresh();
  } else {
    clock_.set(now_);
    check_members(taken, true);
  }
}

/// Taking one element out can make the inner operator look at another that is due, so this goes on until none is. It
/// stops early at a test that reads no element.
void ClockReader::take_out_due(std::vector<const Element*>& taken) {
  clock_.set(*now_ - Duration{1});
  while (first_due().value_or(nullptr) != nullptr) {
    const std::size_t before = taken.size();
    while (const Element* const element = first_due().value_or(nullptr)) {
      Member& member = members_.at(element);
      unschedule(member);
      member.is_taken_out = true;
      taken.push_back(element);
    }
    check_members(std::span{taken}.subspan(before), false);
  }
}

void ClockReader::start_afresh() {
  const std::size_t before = inner_events_.size();
  inner_->standing(constraint_, inner_events_);
  for (LinkEvent& event : std::span{inner_events_}.subspan(before)) event.raised = false;

  std::vector<const Element*> elements;
  for (auto& [element, member] : members_) {
    unschedule(member);
    if (element != nullptr) elements.push_back(element);
  }
  std::ranges::sort(elements, {}, &Element::arrival);

  clock_.set(now_);
  inner_ = make_inner_(execution_);
  check_members(elements, true);
}

void ClockReader::check_members(std::span<const Element* const> elements, bool enters) {
  inner_deltas_.clear();
  for (const Element* element : elements) {
    for (const std::uint32_t source : members_.at(element).sources)
      inner_deltas_.push_back({element, 0, source, enters});
  }
  check_inner();
}

void ClockReader::check_deltas(std::span<const window::Delta> deltas) {
  inner_deltas_.clear();
  for (const window::Delta& delta : deltas) {
    if (delta.enters) members_[delta.element].sources.push_back(delta.source);
    inner_deltas_.push_back({delta.element, 0, delta.source, delta.enters});
  }
  check_inner();

  for (const window::Delta& delta : deltas) {
    if (delta.enters) continue;
    Member& member = members_.at(delta.element);
    member.sources.erase(std::ranges::find(member.sources, std::uint32_t{delta.source}));
    if (!member.sources.empty()) continue;
    unschedule(member);
    members_.erase(delta.element);
  }
}

void ClockReader::check_inner() {
  std::span<const window::Delta> rest = inner_deltas_;
  inner_->check(rest, inner_events_, SIZE_MAX);
  assert(rest.empty());
}

void ClockReader::give_net_events(std::vector<LinkEvent>& events) {
  const std::size_t before = events.size();
  std::ranges::stable_sort(inner_events_, comes_before, &LinkEvent::link);

  // The events of one violation alternate, so they cancel out if the first and the last differ.
  for (auto first = inner_events_.begin(); first != inner_events_.end();) {
    const auto end =
        std::find_if(first, inner_events_.end(), [&](const LinkEvent& other) { return other.link != first->link; });
    if (LinkEvent& last = *std::prev(end); last.raised == first->raised) {
      last.step = step_;
      if (last.raised) add_clock(last);
      events.push_back(std::move(last));
    }
    first = end;
  }
  inner_events_.clear();
  std::sort(events.begin() + static_cast<std::ptrdiff_t>(before), events.end());
}

void ClockReader::add_clock(LinkEvent& raising) const {
  reason::Readings readings = raising.readings ? *raising.readings : reason::Readings{};
  readings.now = now_;
  raising.readings = std::make_shared<const reason::Readings>(std::move(readings));
}

void ClockReader::standing(std::uint32_t constraint, std::vector<LinkEvent>& events) {
  const std::size_t before = events.size();
  clock_.listener = nullptr;
  inner_->standing(constraint, events);
  clock_.listener = this;
  for (LinkEvent& event : std::span{events}.subspan(before)) add_clock(event);
}

}  // namespace infuse::ops
