// Which series each row belongs to, and which rows wait for later ones.
#pragma once

#include <deque>
#include <map>

#include "naive/scenario.hpp"

namespace naive {

class SeriesKeeper {
 public:
  explicit SeriesKeeper(const Scenario& scenario) : scenario_(&scenario), reach_(scenario.longest_reach()) {}

  [[nodiscard]] bool looks_ahead() const { return reach_.has_value(); }

  /// A row that is older than the newest of its series stays outside it.
  void admit(Row& row, std::int64_t clock) {
    Series& series = series_[key_of(row)];
    if (!series.rows || was_silent(series, row, clock)) series.rows = std::make_shared<std::vector<const Row*>>();
    if (!series.rows->empty() && row.time() < series.rows->back()->time()) return;

    row.series = series.rows;
    row.place = series.rows->size();
    series.rows->push_back(&row);
    series.heard = clock;
  }

  /// A row that comes late waits twice its lateness longer.
  void wait(const Row& row, std::int64_t clock) {
    series_[key_of(row)].waits.push_back({row.time() + 2 * (clock - row.time()) + *reach_, &row});
  }

  /// Takes the first waiting row of the newcomer's series, if the newcomer shows that no more will come for it.
  const Row* take_overtaken(const Row& newcomer, std::int64_t clock) {
    Series& series = series_[key_of(newcomer)];
    if (series.waits.empty()) return nullptr;
    const bool is_beyond = newcomer.time() > series.waits.front().row->time() + *reach_;
    return is_beyond || was_silent(series, newcomer, clock) ? take_first(series) : nullptr;
  }

  [[nodiscard]] std::optional<std::int64_t> next_due() const {
    const std::optional<Wait> first = first_to_end();
    return first ? std::optional{first->due} : std::nullopt;
  }

  /// The rows of a series are judged in order, so this may be an earlier one than the row that is due.
  const Row* take_due() { return take_first(series_[key_of(*first_to_end().value().row)]); }

 private:
  struct Wait {
    std::int64_t due;
    const Row* row;
  };

  struct Series {
    std::shared_ptr<std::vector<const Row*>> rows;
    std::int64_t heard = 0;  // The clock when the last of them came.
    std::deque<Wait> waits;
  };

  [[nodiscard]] Cell key_of(const Row& row) const {
    return scenario_->series_per ? row.cells[*scenario_->series_per] : Cell{};
  }

  [[nodiscard]] bool was_silent(const Series& series, const Row& row, std::int64_t clock) const {
    const std::optional<std::int64_t> keep = scenario_->series_keep;
    return keep && (row.time() - series.rows->back()->time() >= *keep || clock - series.heard >= *keep);
  }

  [[nodiscard]] std::optional<Wait> first_to_end() const {
    std::optional<Wait> first;
    for (const auto& [key, series] : series_) {
      for (const Wait& wait : series.waits) {
        if (!first || std::pair{wait.due, wait.row->arrival} < std::pair{first->due, first->row->arrival}) first = wait;
      }
    }
    return first;
  }

  static const Row* take_first(Series& series) {
    const Row* const row = series.waits.front().row;
    series.waits.pop_front();
    return row;
  }

  const Scenario* scenario_;
  std::optional<std::int64_t> reach_;
  std::map<Cell, Series> series_;
};

}  // namespace naive
