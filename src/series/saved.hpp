// What the series of a record type remember, by names alone. A snapshot stores this, and a reload carries it over.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/element.hpp"
#include "base/values.hpp"

namespace infuse::series {

/// A term's argument at one record. It is never missing.
struct Sample {
  base::TimeAndArrival at;
  base::OwnedValue value;
};

/// What one term remembers of one series. Each kind of term uses only some of these.
struct SavedTerm {
  std::uint64_t count = 0;
  std::optional<Sample> last;
  std::vector<Sample> window;
};

struct SavedSeries {
  std::vector<base::OwnedValue> key;
  Time newest;
  Time heard;
  Time judged_until;
  std::vector<SavedTerm> terms;  ///< Beside SavedTable::terms.
};

struct SavedTable {
  std::string record;
  std::vector<std::string> key;
  std::vector<std::string> terms;
  std::vector<SavedSeries> series;  ///< The one that has been silent for longest comes first.
};

/// A record that waits for the records after it.
struct SavedWait {
  std::uint64_t arrival = 0;
  Time from;  ///< Its wait ends when the longest reach has passed since this.
};

}  // namespace infuse::series
