#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <infuse/summary.hpp>

#include "cli/console.hpp"

namespace infuse::cli {

/// What the rows of `clean` and `flag` do not show at a glance. It is told at the end of a run.
class CleanTotals {
 public:
  void note(const Verdict& verdict);

  /// `unchecked` counts the rows that were rejected because they came too late.
  void tell_cleaning(const Summary& summary, std::uint64_t unchecked, const Rules& rules, Console& console) const;
  void tell_flags(const Summary& summary, const Rules& rules, Console& console) const;

  /// A value that waited through a restart was judged in an earlier run, so only its flag shows that.
  [[nodiscard]] bool has_failed_values() const;

 private:
  struct Withdrawals {
    std::uint64_t count = 0;
    std::optional<Duration> hold;
  };

  struct FieldCounts {
    std::string field;
    std::map<Flag, std::uint64_t> flags = {};
    std::uint64_t emptied = 0;
    std::uint64_t kept_failures = 0;
    bool places_its_row = false;
  };

  void note_flags(const Verdict& verdict);

  std::map<std::string, Withdrawals> withdrawals_;  // It is indexed by record type.
  std::vector<FieldCounts> fields_;
};

}  // namespace infuse::cli
