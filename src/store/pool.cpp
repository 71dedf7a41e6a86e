#include "store/pool.hpp"

#include "store/refusals.hpp"
#include "syntax/units.hpp"

namespace infuse::store {

Pool::Pool(const language::Program& program, const std::vector<std::uint32_t>& shared, const Options& options,
           base::ElementStore& store, StepLog& log, plan::Externs& externs, std::vector<Refusal>& refusals)
    : ledger_(program.contexts.size(), options, store, log),
      fed_(program, shared, ledger_, externs),
      managed_(program, ledger_),
      refusals_(refusals),
      reorder_(std::min(options.reorder, syntax::max_duration)),
      max_jump_(options.max_jump) {}

void Pool::push(base::OwnedElement element, bool timed, std::size_t index) {
  const Time time = element->time;
  if (timed && max_jump_ && newest_ != no_time && time - newest_ > *max_jump_) {
    return note(refuse(Refusal::Reason::too_far_ahead, label_of(*element),
                       fmt::format("too far ahead: its time is {}, more than {} after the newest so far, {}",
                                   to_string(time), to_string(*max_jump_), to_string(newest_))),
                index);
  }
  if (timed && time > newest_) newest_ = time;
  if (!is_behind()) return note(fed_.push(std::move(element), timed), index);
  held_.emplace(timed ? time : newest_, Held{std::move(element), timed, {}});
  release_until(newest_ - reorder_);
}

void Pool::change(std::span<Edit> group, std::size_t index) {
  if (!is_behind()) return note(managed_.apply(group), index);
  held_.emplace(newest_, Held{nullptr, false, {std::move_iterator{group.begin()}, std::move_iterator{group.end()}}});
}

void Pool::advance(Time time) {
  // Far past every window's end, and yet safe to compute with.
  constexpr Time furthest{8 * syntax::max_duration};
  time = std::clamp(time, Time{-furthest.time_since_epoch()}, furthest);
  if (time > newest_) newest_ = time;
  release_until(newest_ - reorder_);
}

void Pool::catch_up() { release_until(newest_); }

void Pool::drain() {
  catch_up();
  fed_.drain();
  newest_ = ledger_.clock();
}

void Pool::release_until(Time time) {
  while (!held_.empty() && held_.begin()->first <= time) {
    const auto node = held_.extract(held_.begin());
    auto& [record, timed, group] = node.mapped();
    if (!timed) fed_.advance(node.key());
    note(record ? fed_.push(std::move(record), timed) : managed_.apply(group), std::nullopt);
  }
  fed_.advance(time);
}

std::optional<Time> Pool::next_due() const {
  std::optional<Time> due = fed_.next_due();
  if (!held_.empty()) due = std::min(due.value_or(Time::max()), held_.begin()->first);
  return due ? std::optional{*due + reorder_} : std::nullopt;
}

void Pool::note(std::optional<Refusal>&& refusal, std::optional<std::size_t> index) {
  if (!refusal) return;
  refusal->index = index;
  refusals_.push_back(std::move(*refusal));
}

void Pool::add_to(Stats& stats) const {
  stats.late = fed_.late();
  stats.missed_contexts = fed_.missed();
  stats.live_elements = ledger_.live();
}

}  // namespace infuse::store
