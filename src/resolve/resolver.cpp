#include "resolve/resolver.hpp"

#include "ops/violations.hpp"
#include "resolve/test_outcomes.hpp"

#include <cassert>

namespace infuse::resolve {

using base::Element;
using Fate = Element::Fate;

Resolver::Resolver(const Rules& rules, const plan::Plan& plan, InTurn in_turn, window::DeltaWriter& writer,
                   window::FedContexts& fed, Settings settings)
    : records_(rules.records()),
      rules_(rules),
      plan_(plan),
      in_turn_(in_turn),
      writer_(writer),
      fed_(fed),
      settings_(settings),
      picker_(rules) {}

void Resolver::await_verdict(Element* element, const plan::ElementLayout& layout) {
  assert(element->fate == Fate::undecided);
  ++undecided_;
  writer_.retain(element);
  start_tests(*element, layout, false);
  if (layout.look_ahead_group) looking_ahead_.emplace(element, std::nullopt);
}

void Resolver::begin_look_ahead(Element& element, const plan::ElementLayout& layout) {
  start_tests(element, layout, true);
}

void Resolver::end_look_ahead(const Element& element) {
  const auto own = looking_ahead_.extract(&element);
  assert(own);
  if (!element.is_dropped()) return;
  --undecided_;
  note_verdict(Verdict::Kind::dropped, element, own.mapped());
}

bool Resolver::passes_at_once(Element& element, const plan::ElementLayout& layout) {
  return !layout.hold && decide(element);
}

void Resolver::end_push(Element* element, const plan::ElementLayout& layout) {
  if (layout.hold) {
    holds_.push({{std::max(element->time + *layout.hold, writer_.clock()), element->arrival}, element});
  } else {
    writer_.release(element);
  }
}

void Resolver::resolve() {
  check_step();
  drop_victims();
}

void Resolver::drop_victims() {
  while (!has_failed_ && picker_.has_victims()) {
    take_out(picker_.first_victims());
    writer_.end_step();
    check_step();
  }
}

void Resolver::check_step() { check_operators(writer_.log().steps_in_part() - 1); }

void Resolver::check_operators(std::uint32_t step) {
  bool is_time_due = false;
  for (ops::ClockReader* reader : in_turn_.clock_readers) {
    reader->prepare(window::unless_unset(writer_.clock()), step);
    is_time_due |= reader->is_due();
  }

  const std::size_t events_before = open_.events.size();
  for (std::size_t number = 0; number < in_turn_.operators.size(); ++number) {
    std::span<const window::Delta> deltas = writer_.log().take_resolved(number);
    if (has_failed_ || (has_started_ && deltas.empty() && !is_time_due)) continue;
    try {
      in_turn_.operators[number]->check(deltas, open_.events, SIZE_MAX);
    } catch (...) {
      if (base::thread_is_cancelled()) throw;

      // The failure is thrown later, so that the steps before it are still delivered.
      has_failed_ = true;
      open_.failure = std::current_exception();
      open_.failed_step = step;
    }
  }
  has_started_ = true;
  if (has_failed_ || open_.events.size() == events_before) return;

  const std::span<const ops::LinkEvent> events = std::span{open_.events}.subspan(events_before);
  note_outcomes(events, plan_);
  picker_.note(events);
}

void Resolver::notice_time() {
  if (!has_started_ || in_turn_.clock_readers.empty()) return;
  const std::size_t events_before = open_.events.size();
  const bool had_failed = has_failed_;
  check_operators(writer_.log().steps_in_part());
  if (open_.events.size() == events_before && has_failed_ == had_failed) return;

  writer_.end_step();
  drop_victims();
}

void Resolver::end_holds() {
  for (; !holds_.empty() && holds_.top().due.time == writer_.clock(); holds_.pop()) end_hold(holds_.top().element);
}

void Resolver::drop(const Element& element) {
  if (element.is_dropped()) return;
  const Element* const victim = &element;
  take_out({{&victim, 1}});
  end_step();
}

void Resolver::settle() {
  std::vector<Element*> held;
  for (; !holds_.empty(); holds_.pop()) held.push_back(holds_.top().element);
  std::ranges::sort(held, {}, &Element::arrival);
  for (Element* element : held) end_hold(element);
  assert(undecided_ == 0);
}

std::optional<Time> Resolver::first_hold() const {
  return holds_.empty() ? std::nullopt : std::optional{holds_.top().due.time};
}

std::optional<Time> Resolver::next_change(bool with_calendars) const {
  std::optional<Time> first;
  if (has_failed_) return first;
  for (const ops::ClockReader* reader : in_turn_.clock_readers)
    first = window::earlier(first, reader->next_change(with_calendars));
  return first;
}

PendingResults& Resolver::seal() {
  std::swap(open_, sealed_);
  open_.events.clear();
  open_.verdicts.clear();
  return sealed_;
}

void Resolver::add_to(state::State& state) const {
  std::vector<state::Contents::Hold>& saved = state.contents.holds;
  for (auto rest = holds_; !rest.empty(); rest.pop()) saved.push_back({rest.top().due.arrival, rest.top().due.time});
  std::ranges::sort(saved, {}, &state::Contents::Hold::arrival);
  picker_.add_to(state);

  for (const auto& [element, cause] : looking_ahead_) {
    if (cause) state.early_drops.push_back({element->arrival, state::cause_of(*cause, true, state.contents)});
  }
  std::ranges::sort(state.early_drops, {}, &state::EarlyDrop::arrival);
}

void Resolver::resume_look_ahead(Element* element) {
  writer_.retain(element);
  looking_ahead_.emplace(element, std::nullopt);
  ++undecided_;
}

void Resolver::resume_causes(const state::State& state) {
  picker_.resume(state);
  for (const auto& [arrival, cause] : state.early_drops) {
    const auto own = looking_ahead_.find(state::Contents::find(state.contents.live, arrival));
    const std::optional<ops::LinkEvent> raising = state::raising_of(cause, rules_, state.contents);
    if (own != looking_ahead_.end() && raising) own->second = ops::violation_of(*raising, rules_);
  }
}

void Resolver::resume_hold(Element* element, Time due) {
  writer_.retain(element);
  holds_.push({{due, element->arrival}, element});
  if (element->fate == Fate::undecided) ++undecided_;
}

void Resolver::end_step() {
  writer_.end_step();
  resolve();
}

void Resolver::take_out(const Victims& victims) {
  for (const Element* victim : victims.records) {
    // The operators only read elements, but the timeline, for which this works, may change their fate.
    auto& element = const_cast<Element&>(*victim);
    assert(!element.is_dropped());
    const bool had_passed = element.fate == Fate::passed;
    element.fate = had_passed ? Fate::withdrawn : Fate::dropped;
    if (const auto waiting = looking_ahead_.find(&element); waiting != looking_ahead_.end()) {
      waiting->second = victims.cause;
    } else {
      if (!had_passed) --undecided_;
      note_verdict(had_passed && !element.managed ? Verdict::Kind::withdrawn : Verdict::Kind::dropped, element,
                   victims.cause);
    }
    picker_.note_drop(element);
    fed_.drop(&element, layout_of(element), had_passed);
  }
}

/// Returns whether the element passes.
bool Resolver::decide(Element& element) {
  while (element.fate == Fate::undecided) {
    if (const Victims worst = picker_.worst_beside(element); !worst.records.empty()) {
      take_out(worst);
      end_step();
    } else {
      element.fate = Fate::passed;
      --undecided_;
      if (settings_.notes_passes) note_verdict(Verdict::Kind::passed, element, std::nullopt);
    }
  }
  return element.fate == Fate::passed;
}

void Resolver::end_hold(Element* element) {
  const plan::ElementLayout& layout = layout_of(*element);
  if (decide(*element) && layout.has_passed_contexts) {
    fed_.enter_passed(element, layout);
    end_step();
  }
  writer_.release(element);
}

void Resolver::note_verdict(Verdict::Kind kind, const Element& element, const std::optional<Violation>& cause) {
  open_.verdicts.push_back({kind, writer_.log().steps_in_part(), writer_.clock(), &element, cause});
}

}  // namespace infuse::resolve
