// Settles the form of a column of times from its cells.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "read/time/time_formats.hpp"

namespace infuse::io {

/// Counts how many of a column's cells each reading fits.
class TimeEvidence {
 public:
  /// For a text that can be written so in several formats. One that none of them fits says nothing.
  void add(std::string_view text, const std::vector<TimeCandidate>& candidates);

  /// For a number, with the readings other than seconds that fit it.
  void add_number(const std::vector<std::string>& readings);

  /// The one reading of these that the cells leave, if they leave just one. A few corrupt cells do not count against a
  /// reading, if a hundred times as many speak against each other one.
  [[nodiscard]] std::optional<std::string> only_reading(const std::vector<TimeCandidate>& candidates) const;

  /// Whether there is such a reading, and so many cells agree that there is no need to see more.
  [[nodiscard]] bool is_conclusive(const std::vector<TimeCandidate>& candidates) const;

  /// Seconds fit every number, so a date must not lose to them by a few corrupt cells.
  [[nodiscard]] bool fits_nearly_all(const std::string& reading) const;

  [[nodiscard]] std::uint64_t misfits(const std::string& reading) const;
  [[nodiscard]] std::uint64_t cells() const { return cells_; }

 private:
  std::uint64_t cells_ = 0;
  std::map<std::string, std::uint64_t> fits_;
};

}  // namespace infuse::io
