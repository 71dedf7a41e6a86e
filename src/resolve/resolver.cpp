#include "resolve/resolver.hpp"

#include <cassert>

namespace infuse::resolve {

using base::Element;
using Fate = Element::Fate;

Resolver::Resolver(const Rules& rules, const plan::ElementLayouts& layouts,
                   std::span<const std::unique_ptr<ops::Operator>> operators, window::DeltaWriter& writer,
                   window::FedContexts& fed, Settings settings)
    : records_(rules.records()),
      layouts_(layouts),
      operators_(operators),
      writer_(writer),
      fed_(fed),
      settings_(settings),
      picker_(rules) {}

void Resolver::await_verdict(Element* element) {
  assert(element->fate == Fate::undecided);
  ++undecided_;
  writer_.retain(element);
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
  while (!has_failed_ && picker_.has_victims()) {
    take_out(picker_.first_victims());
    writer_.end_step();
    check_step();
  }
}

void Resolver::check_step() {
  const std::size_t events_before = open_.events.size();
  for (std::size_t number = 0; number < operators_.size(); ++number) {
    std::span<const window::Delta> deltas = writer_.log().take_resolved(number);
    if (has_failed_ || (has_started_ && deltas.empty())) continue;
    try {
      operators_[number]->check(deltas, open_.events, SIZE_MAX);
    } catch (...) {
      if (base::thread_is_cancelled()) throw;

      // The failure is thrown later, so that the steps before it are still delivered.
      has_failed_ = true;
      open_.failure = std::current_exception();
      open_.failed_step = writer_.log().steps_in_part() - 1;
    }
  }
  has_started_ = true;
  if (!has_failed_ && open_.events.size() > events_before) picker_.note(std::span{open_.events}.subspan(events_before));
}

void Resolver::advance(Time time, const Element* mover) {
  while (writer_.clock() < time) {
    for (; !holds_.empty() && holds_.top().due.time == writer_.clock(); holds_.pop()) end_hold(holds_.top().element);
    const Time next_timer = fed_.next_due().value_or(window::never);
    const Time next_hold = holds_.empty() ? window::never : holds_.top().due.time;
    fed_.advance(std::min({time, next_timer, next_hold}), mover);
    if (writer_.clock() == next_timer) resolve();
  }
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

std::optional<Time> Resolver::next_due() const {
  if (holds_.empty()) return std::nullopt;

  // A hold lasts through its last instant.
  return holds_.top().due.time + Duration{1};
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
    if (!had_passed) --undecided_;
    note_verdict(had_passed && !element.managed ? Verdict::Kind::withdrawn : Verdict::Kind::dropped, element,
                 victims.cause);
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
