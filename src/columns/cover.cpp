#include "columns/cover.hpp"

namespace infuse::columns {

Cover::Cover(const plan::CoverPlan& plan, const language::Window& owners_window, Roles roles, Rows& rows,
             Findings& findings, StepNumbering& steps)
    : plan_(plan),
      owners_keep_(owners_window.keep),
      has_one_owner_(owners_window.last.has_value()),
      roles_(roles),
      rows_(rows),
      key_(rows.key(plan.key)),
      findings_(findings),
      steps_(steps) {}

void Cover::run() {
  states_.resize(key_.ids.size());
  const RowNumber first = rows_.batch_start();
  const std::int64_t* const times = rows_.times() + first;
  const std::int64_t* const arrivals = rows_.arrivals() + first;
  const KeyId* const keys = &key_.of_row[first];

  for_each_true(roles_.any, rows_.batch_size(), [&](std::size_t row) {
    const std::int64_t time = times[row];
    pass_time(time);
    KeyState& state = states_[keys[row]];

    const bool is_witness = roles_.witnesses[row] != 0;
    const bool replaces_owner = has_one_owner_ && roles_.members[row] != 0;
    if (state.is_failing && (is_witness || replaces_owner)) [[unlikely]]
      clear_all(Moment::of_row(row), state);
    while (!state.owners.empty() && (replaces_owner || state.owners.front().end <= time)) state.owners.pop_front();

    if (is_witness) {
      state.is_failing = false;
      state.covered_until = time + plan_.cover.count();
      ends_of_cover_.push_back({state.covered_until, keys[row]});
      next_due_ = std::min(next_due_, state.covered_until);
    }
    if (roles_.owners[row] == 0) return;
    const Owner owner{static_cast<std::uint64_t>(arrivals[row]),
                      owners_keep_ ? time + owners_keep_->count() : INT64_MAX};
    state.owners.push_back(owner);
    if (state.is_failing) raise(Moment::of_row(row), keys[row], owner);
  });
}

void Cover::raise(Moment moment, KeyId key, Owner owner) {
  findings_.raise(moment, plan_.constraint, {owner.arrival, 0});
  if (!owners_keep_) return;
  ends_of_violations_.push({owner.end, key});
  next_due_ = std::min(next_due_, owner.end);
}

void Cover::clear_all(Moment moment, const KeyState& state) {
  state.owners.for_each([&](Owner owner) { findings_.clear(moment, plan_.constraint, {owner.arrival, 0}); });
}

/// It drops the stale entries at the front, even those that are not due yet. So most rows find nothing due.
void Cover::find_next_due() {
  while (!ends_of_cover_.empty() && states_[ends_of_cover_.front().key].covered_until != ends_of_cover_.front().instant)
    ends_of_cover_.pop_front();
  next_due_ = std::min(ends_of_cover_.empty() ? INT64_MAX : ends_of_cover_.front().instant,
                       ends_of_violations_.empty() ? INT64_MAX : ends_of_violations_.top().instant);
}

void Cover::pass_due_instants(std::int64_t clock) {
  for (find_next_due(); next_due_ <= clock; find_next_due()) {
    if (!ends_of_violations_.empty() && ends_of_violations_.top().instant == next_due_) {
      expire_owners(ends_of_violations_.top());
      ends_of_violations_.pop();
    } else {
      end_cover(ends_of_cover_.front());
      ends_of_cover_.pop_front();
    }
  }
}

void Cover::expire_owners(Due due) {
  KeyState& state = states_[due.key];
  for (; !state.owners.empty() && state.owners.front().end <= due.instant; state.owners.pop_front()) {
    if (state.is_failing) findings_.clear(Moment::at(due.instant), plan_.constraint, {state.owners.front().arrival, 0});
  }
}

void Cover::end_cover(Due due) {
  KeyState& state = states_[due.key];
  if (state.is_failing) return;
  expire_owners(due);
  state.is_failing = true;
  state.owners.for_each([&](Owner owner) { raise(Moment::at(due.instant), due.key, owner); });
  if (plan_.reads_clock && !state.owners.empty()) steps_.add_instant(due.instant);
}

std::optional<Time> Cover::next_change() {
  if (!plan_.reads_clock) return std::nullopt;
  find_next_due();
  return ends_of_cover_.empty() ? std::nullopt : std::optional{as_time(ends_of_cover_.front().instant)};
}

void Cover::add_standing(std::vector<Standing>& all) const {
  for (const KeyState& state : states_) {
    if (!state.is_failing) continue;
    state.owners.for_each([&](Owner owner) { all.push_back({plan_.constraint, {owner.arrival, 0}}); });
  }
}

}  // namespace infuse::columns
