// How a table of series gives what it remembers, and how a new one takes that over.
#include <algorithm>

#include "series/series_table.hpp"

namespace infuse::series {

SavedTable SeriesTable::saved() const {
  SavedTable table{record_.name, {}, {}, {}};
  for (const std::uint32_t field : layout_.series_key) table.key.push_back(record_.fields[field].name);
  for (const plan::SeriesTerm& term : layout_.series_terms) table.terms.push_back(term.name);

  table.series.reserve(by_key_.size());
  for (const Series& series : by_silence_) {
    SavedSeries& own =
        table.series.emplace_back(SavedSeries{series.key, series.newest, series.heard, series.judged_until, {}});
    for (const std::unique_ptr<TermColumn>& column : columns_) own.terms.push_back(column->saved(series.id));
  }
  return table;
}

void SeriesTable::add_waits_to(std::vector<SavedWait>& waits) const {
  for (const auto& [deadline, series] : deadlines_) waits.push_back({deadline.arrival, deadline.time - layout_.reach});
}

/// A reload may have changed a field's type or taken the records' time away, and a snapshot may have been made up.
bool SeriesTable::fits(const SavedTerm& saved, std::size_t term, Time newest) const {
  const auto is_sound = [&](const Sample& sample) {
    const bool has_fitting_time = layout_.time_field ? base::is_in_calendar(sample.at.time) : sample.at.time == Time{};
    return has_fitting_time && sample.at.time <= newest &&
           base::is_sound(sample.value.get(), layout_.series_terms[term].written.operands.front().type);
  };
  return (!saved.last || is_sound(*saved.last)) && std::ranges::all_of(saved.window, is_sound) &&
         std::ranges::adjacent_find(saved.window, std::greater_equal{}, &Sample::at) == saved.window.end();
}

void SeriesTable::restore(const SavedTable& saved) {
  const auto name_of = [this](std::uint32_t field) { return record_.fields[field].name; };
  if (!std::ranges::equal(saved.key, layout_.series_key, {}, {}, name_of)) return;

  std::vector<std::size_t> places;
  for (const plan::SeriesTerm& term : layout_.series_terms) {
    places.push_back(static_cast<std::size_t>(std::ranges::find(saved.terms, term.name) - saved.terms.begin()));
    is_restored_[places.size() - 1] = places.back() < saved.terms.size();
  }

  for (const SavedSeries& earlier : saved.series) {
    if (earlier.key.size() != saved.key.size() || earlier.terms.size() != saved.terms.size()) continue;
    Series& series = add(earlier.key);
    series.newest = layout_.time_field ? earlier.newest : Time{};
    series.heard = earlier.heard;
    series.judged_until = layout_.look_ahead_group ? earlier.judged_until : Time::min();
    series.was_restored = true;

    for (std::size_t term = 0; term < columns_.size(); ++term) {
      if (is_restored_[term] && fits(earlier.terms[places[term]], term, series.newest))
        columns_[term]->restore(series.id, earlier.terms[places[term]]);
    }
  }
}

bool SeriesTable::restore_wait(base::Element* record, Time from, Time clock, expr::Scope& scope) {
  current_ = find(*record);
  if (current_ == nullptr) current_ = &add_for(*record, clock);
  if (!current_->waits.empty() && record->time < current_->waits.back().record->time) return false;
  current_->newest = std::max(current_->newest, record->time);

  // A look-ahead term that is new can at least see the records that wait.
  order_ = Order::in_order;
  scope.bound[0] = record;
  for (std::size_t term = 0; term < columns_.size(); ++term) {
    const bool has_history = is_restored_[term] && current_->was_restored;
    if (!has_history && looks_ahead(layout_.series_terms[term].written.op)) enter(term, *record, scope);
  }
  wait_until(*current_, record, std::max(from + layout_.reach, clock));
  return true;
}

}  // namespace infuse::series
