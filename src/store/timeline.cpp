#include "store/timeline.hpp"

#include <algorithm>

#include "store/refusals.hpp"
#include "syntax/units.hpp"

namespace infuse::store {

Timeline::Timeline(const language::Program& program, const plan::Plan& plan, const Options& options, std::size_t shards,
                   std::size_t steps_per_part, Stores& stores, expr::Externs& externs)
    : program_(program),
      layouts_(plan.layouts),
      stores_(stores),
      scope_{&externs},
      ledger_(plan, options, shards, steps_per_part),
      computed_(plan.layouts, stores, ledger_, externs),
      fed_(plan.layouts, ledger_, computed_, !options.application_clock),
      managed_(program, plan.layouts, ledger_),
      reorder_(std::min(options.reorder, syntax::max_duration)),
      max_jump_(options.application_clock ? options.max_jump.value_or(std::chrono::minutes{1}) : options.max_jump),
      guarded_(reorder_ > Duration::zero() || max_jump_) {
  if (reorder_ < Duration::zero() || max_jump_.value_or(Duration::zero()) < Duration::zero()) {
    throw UsageError("reorder and max_jump cannot be negative");
  }
}

void Timeline::push(std::span<base::Element* const>& elements, const plan::Layout& layout, std::size_t& index) {
  if (guarded_) return push_guarded(std::exchange(elements, elements.subspan(1)).front(), layout, index++);
  const std::span<base::Element* const> given = elements;
  std::optional<Refusal> refusal = fed_.push(elements, layout);
  const std::size_t taken = given.size() - elements.size();
  index += taken;
  for (std::size_t i = 0; listens_ && layout.time_field && i < taken; ++i) heard_ = std::max(heard_, given[i]->time);
  note(std::move(refusal), index - 1);
}

std::optional<Refusal> Timeline::push_one(base::Element* element, const plan::Layout& layout) {
  if (custody_) return custody_->push(element, layout);
  std::span<base::Element* const> one{&element, 1};
  return fed_.push(one, layout);
}

void Timeline::push_guarded(base::Element* element, const plan::Layout& layout, std::size_t index) {
  const bool timed = layout.time_field.has_value();
  const Time time = timed ? time_of(*element, layout) : no_time;
  if (timed && is_too_far_ahead(time)) return refuse_as_ahead(element, time, index);
  if (fed_.follows_records()) newest_ = std::max(newest_, time), heard_ = std::max(heard_, time);
  if (!is_behind() && time <= newest_) return note(push_one(element, layout), index);
  held_.emplace(timed ? time : newest_, Held{element, &layout, {}});
  if (newest_ != no_time) release_until(newest_ - reorder_);
}

void Timeline::refuse_as_ahead(base::Element* element, Time time, std::optional<std::size_t> index) {
  ledger_.retire_unless_held(element);
  note(refuse(Refusal::Reason::too_far_ahead, label_of(*element),
              fmt::format("too far ahead: its time is {}, more than {} after {}, {}", to_string(time),
                          to_string(*max_jump_), fed_.follows_records() ? "the newest so far" : "the clock",
                          to_string(newest_))),
       index);
}

void Timeline::change(std::span<const Edit> group, std::size_t index) {
  if (!is_behind()) return note(apply(group), index);
  held_.emplace(newest_, Held{nullptr, nullptr, {group.begin(), group.end()}});
}

void Timeline::advance(Time time) {
  // Far past every window's end, and yet safe to compute with.
  constexpr Time furthest{8 * syntax::max_duration};
  time = std::clamp(time, Time{-furthest.time_since_epoch()}, furthest);
  heard_ = std::max(heard_, time);
  // Until the application sets its clock, there is no telling what is too far ahead.
  const bool is_first = newest_ == no_time;
  newest_ = std::max(newest_, time);
  for (auto next = held_.begin(); is_first && next != held_.end();) {
    const auto own = next++;
    if (!own->second.record || !is_too_far_ahead(own->first)) continue;
    refuse_as_ahead(own->second.record, own->first, std::nullopt);
    held_.erase(own);
  }
  release_until(newest_ - reorder_);
}

void Timeline::catch_up(bool moves_clock) {
  if (moves_clock && !held_.empty()) newest_ = std::max(newest_, held_.rbegin()->first);
  release_until(newest_);
  while (!held_.empty()) let_in_first();
}

bool Timeline::drain_one(std::optional<Time> other) {
  const std::optional<Time> due = first_timer() ? first_timer() : other;
  if (due) move_clock(*due);
  newest_ = ledger_.clock();
  return due.has_value();
}

void Timeline::release_until(Time time) {
  while (!held_.empty() && held_.begin()->first <= time) {
    const auto& [due, first] = *held_.begin();
    if (!first.record || !first.layout->time_field || !fed_.follows_records()) move_clock(due);
    let_in_first();
  }
  move_clock(time);
}

void Timeline::let_in_first() {
  const auto node = held_.extract(held_.begin());
  const auto& [record, layout, group] = node.mapped();
  note(record ? push_one(record, *layout) : apply(group), std::nullopt);
}

std::optional<Time> Timeline::next_due(std::optional<Time> other) const {
  std::optional<Time> due = first_timer();
  if (other) due = std::min(due.value_or(Time::max()), *other);
  if (!held_.empty()) due = std::min(due.value_or(Time::max()), held_.begin()->first);
  return due ? std::optional{*due + reorder_} : std::nullopt;
}

std::size_t Timeline::awaited() const {
  const auto delays = [](const plan::Cohort& cohort) { return cohort.window.after > Duration::zero(); };
  if (std::ranges::none_of(layouts_.cohorts, delays)) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(stores_.live(), [this](const base::Element* element) {
    return !element->managed && !element->is_dropped() && fed_.is_awaited(*element, layouts_.types[type_of(*element)]);
  }));
}

void Timeline::add_to(Stats& stats) const {
  stats.late = fed_.late();
  stats.missed_contexts = fed_.missed();
  stats.refused = refused_;
  stats.live_elements = ledger_.live();
  stats.held = custody_ ? custody_->held() : 0;
}

}  // namespace infuse::store
