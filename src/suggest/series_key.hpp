// Finds the columns that tell one sensor's readings from another's, and how often a sensor reports.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "suggest/layout.hpp"

namespace infuse::suggest {

/// One record, with the parts that its layout has.
struct Row {
  Time time = {};
  std::vector<std::string> keys;  ///< A missing one is empty.
  std::vector<double> numbers;    ///< A missing one is NaN.
};

/// These are places in `Layout::keys`.
using SeriesKey = std::vector<std::size_t>;

/// The rows are the first, in order of time. Under the right key, a series has no two rows of one time, and its values
/// change least from row to row.
SeriesKey find_series_key(const Layout& layout, std::span<const Row> rows);

/// The median time between the rows of a series, rounded. It is nothing if their times never differ.
std::optional<Duration> find_cadence(const SeriesKey& key, std::span<const Row> rows);

/// It is the same for just the rows of one series.
std::string series_name(const SeriesKey& key, const Row& row);

}  // namespace infuse::suggest
