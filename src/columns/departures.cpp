#include "columns/departures.hpp"

#include <algorithm>

namespace infuse::columns {

Departures::Departures(const plan::Plan& plan, Rows& rows, window::FedContexts& fed, window::ComputedFields& computed,
                       std::size_t first_lookback)
    : rows_(rows), fed_(fed) {
  for (const plan::WindowGroup& planned : plan.layouts.window_groups) {
    const language::Window& window = planned.window;
    Group group{window_set_of(planned.contexts), window.momentary ? std::optional<std::int64_t>{0}
                                                 : window.keep    ? std::optional<std::int64_t>{window.keep->count()}
                                                                  : std::nullopt};
    if (window.last) {
      group.key = &rows.key(window.per);
      group.most_members = *window.last;
    }
    for (const std::uint32_t log : planned.departure_logs) {
      const std::vector<std::uint32_t>& fields = plan.layouts.departure_logs[log].key;
      group.logs.push_back({fed.departure_logs()[log], fields, rows.key(fields)});
    }
    groups_.push_back(std::move(group));
  }

  const plan::ElementLayout& layout = plan.layouts.types.front();
  for (std::size_t place = 0; place < layout.lookbacks.size(); ++place) {
    const auto& [per, within] = layout.lookbacks[place];
    Group group{window_bit(first_lookback + place), within ? std::optional{within->count()} : std::nullopt,
                &rows.key(per), 1, true};
    if (within) group.logs.push_back({computed.tables_of(layout)[place]->forgotten(), per, rows.key(per)});
    groups_.push_back(std::move(group));
  }
}

void Departures::apply(std::int64_t clock, bool notes) {
  for (const Group& group : groups_) {
    const bool is_noted = notes && !group.logs.empty() && (group.is_lookback || !fed_.expects_order());
    departures_.clear();
    if (group.key == nullptr) {
      expire(group, clock, is_noted);
    } else if (is_noted) {
      keep_newest_and_list_others(group, clock);
    } else {
      keep_newest(group, clock);
    }
    if (departures_.empty()) continue;
    for (const Log& log : group.logs) note_in(log);
  }
}

void Departures::expire(const Group& group, std::int64_t clock, bool notes) {
  const std::int64_t* const times = rows_.times();
  WindowSet* const windows = rows_.windows();
  const auto end =
      static_cast<RowNumber>(std::upper_bound(times + 1, times + rows_.end(), clock - *group.keep) - times);
  for (RowNumber row = 1; notes && row < end; ++row) {
    if ((windows[row] & group.windows) != 0) departures_.push_back({row, times[row] + *group.keep});
  }
  const WindowSet others = ~group.windows;
  for (std::size_t row = 1; row < end; ++row) windows[row] &= others;
}

void Departures::keep_newest(const Group& group, std::int64_t clock) {
  members_by_key_.assign(group.key->ids.size(), 0);
  std::size_t* const members = members_by_key_.data();
  const KeyId* const keys = group.key->of_row.data();
  WindowSet* const windows = rows_.windows();
  const WindowSet own = group.windows;
  const std::size_t most_members = group.most_members;
  for (std::size_t row = rows_.end() - 1; row > 0; --row) {
    if ((windows[row] & own) != 0 && ++members[keys[row]] > most_members) windows[row] &= ~own;
  }
  if (group.keep) expire(group, clock, false);
}

void Departures::keep_newest_and_list_others(const Group& group, std::int64_t clock) {
  seen_.assign(group.key->ids.size(), {});
  Seen* const seen = seen_.data();
  const std::int64_t* const times = rows_.times();
  const KeyId* const keys = group.key->of_row.data();
  WindowSet* const windows = rows_.windows();
  const WindowSet own = group.windows;
  const std::size_t most_members = group.most_members;
  const std::int64_t too_old = group.keep ? clock - *group.keep : long_ago;

  for (RowNumber row = rows_.end() - 1; row > 0; --row) {
    if ((windows[row] & own) == 0) continue;
    Seen& key = seen[keys[row]];
    const bool is_replaced = ++key.members > most_members;
    const bool has_left = is_replaced || times[row] <= too_old;
    if (has_left) windows[row] &= ~own;

    // Only each key's last departure matters. In a longer window, that was caused by the key's newest row.
    const std::int64_t expiry = group.keep ? times[row] + *group.keep : INT64_MAX;
    const bool has_expired = !is_replaced || expiry <= key.replacing_time;
    if (has_left && (has_expired || !group.is_lookback))
      departures_.push_back({row, has_expired ? expiry : key.replacing_time});
    if (key.members == 1 || most_members == 1) key.replacing_time = times[row];
  }
}

void Departures::note_in(const Log& log) {
  latest_by_key_.assign(log.key.ids.size(), {});
  for (const Departure& departure : departures_) {
    Departure& latest = latest_by_key_[log.key.of_row[departure.row]];
    if (departure.time > latest.time) latest = departure;
  }
  std::erase_if(latest_by_key_, [](const Departure& latest) { return latest.row == 0; });
  std::ranges::sort(latest_by_key_, {}, &Departure::time);

  for (const auto& [row, time] : latest_by_key_) {
    std::uint64_t hash = 0;
    for (const std::uint32_t field : log.fields) hash = base::hash(hash, rows_.value(row, field));
    log.log.note(hash, as_time(time));
  }
}

}  // namespace infuse::columns
