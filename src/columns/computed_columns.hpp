#pragma once

#include "columns/chains.hpp"
#include "columns/kernels.hpp"
#include "series/series_table.hpp"

namespace infuse::columns {

/// Fills in a batch's computed fields and series terms.
class ComputedColumns {
 public:
  /// The table is null if the type has no series terms. `first_lookback` is the first table's place in a `WindowSet`.
  ComputedColumns(const language::Program& program, const plan::ElementLayout& layout, Rows& rows,
                  series::SeriesTable* series, std::size_t first_lookback, std::size_t most_rows);

  void run();

  /// The batch has its values already, and only `previous` must get to know it.
  void revisit();

  void renumber(const Compaction& compaction) {
    for (Lookback& lookback : lookbacks_) lookback.newest.renumber(compaction);
  }

 private:
  struct Lookback {
    const Rows::Key& key;
    WindowSet window;
    std::optional<Duration> within;
    Chains newest = {};
    std::vector<RowNumber> previous = {};  // It has each row's, for the batch.
  };

  const base::Column& find_input(const language::Expr& input);
  [[nodiscard]] language::Expr without_previous(language::Expr term) const;
  void add_field(const language::Expr& term, std::size_t field);
  void add_series_term(std::size_t term);
  void find_previous(Lookback& lookback);
  void hear_series();

  const plan::ElementLayout& layout_;
  Rows& rows_;
  series::SeriesTable* series_;
  std::deque<Lookback> lookbacks_;
  Kernels kernels_;

  const Rows::Key* series_key_ = nullptr;
  std::vector<series::SeriesTable::Handle> series_by_key_;
  std::vector<series::SeriesId> series_ids_;
  Truths starts_afresh_;
};

}  // namespace infuse::columns
