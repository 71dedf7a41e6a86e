#pragma once

#include <cstdint>
#include <memory>

#include "base/column.hpp"
#include "language/expr.hpp"
#include "series/saved.hpp"

namespace infuse::series {

/// The series of a record type are numbered from 0, and a number is used again once its series is forgotten.
using SeriesId = std::uint32_t;

/// Records that arrive one after another, in order of time.
struct SeriesBatch {
  std::span<const SeriesId> ids;
  const std::uint8_t* starts_afresh;  ///< It says, for each, whether its series had been silent for its `keep`.
  const std::int64_t* times;
  std::uint64_t first_arrival;
};

/// One series term, with what it remembers of each series in an array.
class TermColumn {
 public:
  virtual ~TermColumn() = default;

  /// The series starts with no history. Its id is one that has been used, or else the next.
  virtual void start(SeriesId id) = 0;

  // A text that these give lasts until the next call.
  /// Takes the series' next record, whose argument may be missing.
  virtual Value enter(SeriesId id, base::TimeAndArrival at, Value argument) = 0;
  /// As `enter`, for each record of a batch.
  virtual void enter_all(const SeriesBatch& batch, const base::Column& arguments, base::Column& values) = 0;
  /// The value of a look-ahead term for a record that has entered. Records are asked about in their order.
  virtual Value look_ahead(SeriesId id, base::TimeAndArrival at) = 0;

  [[nodiscard]] virtual SavedTerm saved(SeriesId id) const = 0;
  virtual void restore(SeriesId id, const SavedTerm& saved) = 0;
};

std::unique_ptr<TermColumn> make_column(const language::Expr& term);

}  // namespace infuse::series
