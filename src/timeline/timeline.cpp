#include "timeline/timeline.hpp"

#include <algorithm>

#include "plan/time_uses.hpp"
#include "store/refusals.hpp"
#include "syntax/units.hpp"

namespace infuse::timeline {
namespace {

std::optional<Duration> max_jump_of(const Options& options) {
  if (!options.max_jump) return std::nullopt;
  if (options.application_clock && options.max_jump == default_max_jump) return std::chrono::minutes{1};
  return std::min(*options.max_jump, 2 * syntax::max_duration);
}

}  // namespace

Timeline::Timeline(const language::Program& program, const plan::Plan& plan, const Options& options, std::size_t shards,
                   std::size_t steps_per_part, store::Stores& stores, expr::Externs& externs)
    : program_(program),
      layouts_(plan.layouts),
      stores_(stores),
      scope_{&externs},
      writer_(plan, options, shards, steps_per_part),
      computed_(program, plan.layouts, stores, writer_, externs),
      fed_(plan.layouts, writer_, computed_, !options.application_clock),
      managed_(program, plan.layouts, writer_),
      reorder_(std::min(options.reorder, syntax::max_duration)),
      max_jump_(max_jump_of(options)),
      may_hold_back_(reorder_ > Duration::zero() || options.application_clock),
      jump_guard_(options.application_clock ? std::nullopt : max_jump_, plan::longest_window(program)) {
  if (reorder_ < Duration::zero() || max_jump_.value_or(Duration::zero()) < Duration::zero()) {
    throw UsageError("reorder and max_jump cannot be negative");
  }
}

void Timeline::push(std::span<base::Element* const>& elements, const plan::ElementLayout& layout, std::size_t& index) {
  const std::size_t believed = count_believed_at_once(elements, layout);
  if (believed == 0 || may_hold_back_) {
    base::Element* const element = elements.front();
    elements = elements.subspan(1);
    if (believed == 0) {
      offer(element, index);
    } else {
      push_or_hold_back(element, layout, index);
    }
    ++index;
    return;
  }
  std::span<base::Element* const> rest = elements.first(believed);
  std::optional<Refusal> refusal = push_records(rest, layout);
  const std::size_t taken = believed - rest.size();
  elements = elements.subspan(taken);
  index += taken;
  note(std::move(refusal), index - 1);
}

/// Counts the records at the front whose times the jump guard has no question about, and notes them as heard. If
/// records may be held back, it looks only at the first.
std::size_t Timeline::count_believed_at_once(std::span<base::Element* const> elements,
                                             const plan::ElementLayout& layout) {
  if (!layout.time_field) return elements.size();
  if (suspects() > 0 || jump_guard_.is_starting(newest())) return 0;
  if (may_hold_back_) elements = elements.first(1);
  const Time horizon = jump_guard_.horizon(newest());
  Time heard = heard_;
  std::size_t count = 0;
  for (; count < elements.size(); ++count) {
    const Time time = window::time_of(*elements[count], layout);
    if (time > horizon) break;
    heard = std::max(heard, time);
  }
  heard_ = heard;
  return count;
}

std::optional<Refusal> Timeline::push_one(base::Element* element, const plan::ElementLayout& layout) {
  std::span<base::Element* const> one{&element, 1};
  return push_records(one, layout);
}

void Timeline::push_or_hold_back(base::Element* element, const plan::ElementLayout& layout,
                                 std::optional<std::size_t> index) {
  const bool timed = layout.time_field.has_value();
  const Time time = timed ? window::time_of(*element, layout) : window::no_time;
  if (timed && is_too_far_ahead_of_application(time)) return refuse_as_ahead_of_application(element, index);
  if (fed_.follows_records()) newest_ = std::max(newest(), time);
  if (!is_behind() && time <= newest_) return note(push_one(element, layout), index);
  waiting_.emplace(timed ? time : newest_, Waiting{element, &layout, {}});
  if (newest_ != window::no_time) release_until(newest_ - reorder_);
}

bool Timeline::is_too_far_ahead_of_application(Time time) const {
  if (fed_.follows_records() || !max_jump_) return false;
  const Time now = std::max(newest_, jump_guard_.live_times().running);
  return now != window::no_time && time - now > *max_jump_;
}

void Timeline::refuse_as_ahead_of_application(base::Element* element, std::optional<std::size_t> index) {
  const Time now = std::max(newest_, jump_guard_.live_times().running);
  refuse_as_ahead(element, fmt::format("{} after the clock, {}", to_string(*max_jump_), to_string(now)), index);
}

void Timeline::refuse_as_ahead(base::Element* element, std::string_view limit, std::optional<std::size_t> index) {
  writer_.retire_unless_retained(element);
  note(store::refuse(Refusal::Reason::too_far_ahead, store::label_of(*element),
                     fmt::format("too far ahead: its time is {}, more than {}", to_string(own_time(*element)), limit)),
       index);
}

void Timeline::change(std::span<const window::Edit> group, std::size_t index) {
  if (!is_behind()) return note(apply(group), index);
  waiting_.emplace(newest_, Waiting{nullptr, nullptr, {group.begin(), group.end()}});
}

void Timeline::advance(Time time) {
  // Far past every window's end, and yet safe to compute with.
  constexpr Time furthest{8 * syntax::max_duration};
  time = std::clamp(time, Time{-furthest.time_since_epoch()}, furthest);
  believe_suspects_until(time);
  heard_ = std::max(heard_, time);
  // Until the application sets its clock, there is no telling what is too far ahead.
  const bool is_first = newest() == window::no_time;
  if (is_first) jump_guard_.trust_clock();
  newest_ = std::max(newest_, time);
  for (auto next = waiting_.begin(); is_first && next != waiting_.end();) {
    const auto own = next++;
    if (!own->second.record || !is_too_far_ahead_of_application(own->first)) continue;
    refuse_as_ahead_of_application(own->second.record, std::nullopt);
    waiting_.erase(own);
  }
  release_until(newest_ - reorder_);
}

void Timeline::catch_up(bool moves_clock) {
  let_in_far_behind();
  judge_suspects(true);
  if (moves_clock && !waiting_.empty()) newest_ = std::max(newest_, waiting_.rbegin()->first);
  release_until(newest_);
  while (!waiting_.empty()) let_in_first();
}

std::optional<Refusal> Timeline::apply(std::span<const window::Edit> group) {
  if (resolver_ == nullptr) return managed_.apply(group);

  // What the application adds itself waits for no verdict.
  for (const window::Edit& edit : group) {
    if (edit.added != nullptr) edit.added->fate = base::Element::Fate::passed;
  }
  std::optional<Refusal> refusal = managed_.apply(group);
  if (!refusal) resolver_->resolve();
  return refusal;
}

void Timeline::release_until(Time time) {
  while (!waiting_.empty() && waiting_.begin()->first <= time) {
    const auto& [due, first] = *waiting_.begin();
    if (!first.record || !first.layout->time_field || !fed_.follows_records()) move_clock(due);
    let_in_first();
  }
  move_clock(time);
}

void Timeline::let_in_first() {
  const auto node = waiting_.extract(waiting_.begin());
  const auto& [record, layout, group] = node.mapped();
  note(record ? push_one(record, *layout) : apply(group), std::nullopt);
}

std::size_t Timeline::awaited() const {
  if (std::ranges::none_of(layouts_.window_groups, &plan::WindowGroup::is_deadline)) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(stores_.live(), [this](const base::Element* element) {
    return !element->managed && !element->is_dropped() && fed_.is_awaited(*element, layouts_.types[type_of(*element)]);
  }));
}

void Timeline::add_to(Stats& stats) const {
  stats.late = fed_.late();
  stats.missed_contexts = fed_.missed();
  stats.too_late = fed_.too_late().records;
  stats.refused = refused_;
  stats.live_elements = columns_ != nullptr ? columns_->count_live() : writer_.live();
  stats.held = resolver_ ? resolver_->undecided() : 0;
}

}  // namespace infuse::timeline
