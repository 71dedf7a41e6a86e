// Finds which columns hold the time, and how it is written.
#pragma once

#include <optional>

#include "suggest/column_survey.hpp"

namespace infuse::suggest {

struct TimeColumn {
  std::vector<const ColumnProfile*> parts;
  FieldReading reading = {};  ///< It has no `from`.
};

/// It is empty if nothing looks like a time.
std::vector<const ColumnProfile*> find_time_parts(const std::vector<ColumnProfile>& columns);

/// What the options say comes before what the cells show.
TimeColumn time_column(std::vector<const ColumnProfile*> parts, const ReadOptions& options);

/// Whether the column's cells are dates, clocks or both.
bool holds_times(const ColumnProfile& column);

}  // namespace infuse::suggest
