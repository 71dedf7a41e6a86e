#include "resolve/custody.hpp"

namespace infuse::resolve {

using base::Element;
using Fate = Element::Fate;

std::optional<Refusal> Custody::push(Element* element, const plan::ElementLayout& layout) {
  writer_.stamp(*element, layout);
  if (fed_.follows_records()) advance(element->time, element);
  if (std::optional<Refusal> refusal = fed_.accept(element, layout)) return refusal;
  ++undecided_;
  writer_.retain(element);
  fed_.enter_unless_passed(element, layout);
  end_step();

  const bool admits = !layout.hold && decide(*element) && layout.has_passed_contexts;
  if (admits) fed_.enter_passed(element, layout);
  if (layout.momentary_group) fed_.leave_range(element, layout);
  if (admits || layout.momentary_group) end_step();
  if (layout.hold) {
    waits_.push({{std::max(element->time + *layout.hold, writer_.clock()), element->arrival}, element});
  } else {
    writer_.release(element);
  }
  return std::nullopt;
}

std::optional<Refusal> Custody::change(std::span<const window::Edit> group) {
  for (const window::Edit& edit : group) {
    if (edit.added) edit.added->fate = Fate::passed;
  }
  std::optional<Refusal> refusal = managed_.apply(group);
  if (!refusal) resolve();
  return refusal;
}

void Custody::advance(Time time, const Element* mover) {
  while (writer_.clock() < time) {
    for (; !waits_.empty() && waits_.top().due.time == writer_.clock(); waits_.pop()) end_hold(waits_.top().element);
    const Time timer = fed_.next_due().value_or(window::never);
    fed_.advance(std::min({time, timer, waits_.empty() ? window::never : waits_.top().due.time}), mover);
    if (writer_.clock() == timer) resolve();
  }
}

void Custody::drop(const Element& element) {
  if (element.is_dropped()) return;
  const Element* const victim = &element;
  take_out({&victim, 1});
  end_step();
}

void Custody::settle() {
  std::vector<Element*> held;
  for (; !waits_.empty(); waits_.pop()) held.push_back(waits_.top().element);
  std::ranges::sort(held, {}, &Element::arrival);
  for (Element* element : held) end_hold(element);
}

std::optional<Time> Custody::next_due() const {
  if (waits_.empty()) return fed_.next_due();
  return std::min(fed_.next_due().value_or(window::never), waits_.top().due.time + Duration{1});
}

std::vector<state::Contents::Hold> Custody::holds() const {
  std::vector<state::Contents::Hold> all;
  for (auto rest = waits_; !rest.empty(); rest.pop()) all.push_back({rest.top().due.arrival, rest.top().due.time});
  std::ranges::sort(all, {}, &state::Contents::Hold::arrival);
  return all;
}

void Custody::resume_hold(Element* element, Time due) {
  writer_.retain(element);
  waits_.push({{due, element->arrival}, element});
  undecided_ += element->fate == Fate::undecided ? 1 : 0;
}

void Custody::end_step() {
  writer_.end_step();
  resolve();
}

void Custody::resolve() {
  for (Judge::Victims victims = judge_.after_step(); !victims.empty(); victims = judge_.after_step()) {
    take_out(victims);
    writer_.end_step();
  }
}

void Custody::take_out(Judge::Victims victims) {
  for (const Element* victim : victims) {
    auto& element = const_cast<Element&>(*victim);  // operators only read elements, but the timeline owns them
    const bool had_passed = element.fate == Fate::passed;
    element.fate = had_passed ? Fate::withdrawn : Fate::dropped;
    undecided_ -= had_passed ? 0 : 1;
    judge_.note(had_passed && !element.managed ? Verdict::Kind::withdrawn : Verdict::Kind::dropped, element);
    fed_.drop(&element, layout_of(element), had_passed);
  }
}

/// Returns whether it passes.
bool Custody::decide(Element& element) {
  while (element.fate == Fate::undecided) {
    if (const Judge::Victims worst = judge_.settle_dispute(element); !worst.empty()) {
      take_out(worst);
      end_step();
    } else {
      element.fate = Fate::passed;
      --undecided_;
      judge_.note(Verdict::Kind::passed, element);
    }
  }
  return element.fate == Fate::passed;
}

void Custody::end_hold(Element* element) {
  if (const plan::ElementLayout& layout = layout_of(*element); decide(*element) && layout.has_passed_contexts) {
    fed_.enter_passed(element, layout);
    end_step();
  }
  writer_.release(element);
}

}  // namespace infuse::resolve
