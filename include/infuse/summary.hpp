#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <infuse/outcome.hpp>

namespace infuse {

/// The late records that were not checked in full: each missed a context, was forgotten by `previous` as it came, or
/// came after something that it would have met had left.
struct TooLate {
  std::uint64_t records = 0;
  Duration enough_reorder{0};  ///< With this `Options::reorder`, they would all have been in time.

  // These describe the first such record.
  std::uint64_t tag = 0;
  Time time = {};
  Time clock = {};
  std::optional<std::uint64_t> mover = std::nullopt;  ///< The tag of the record that had moved the clock, if one had.
};

/// A constraint that lacked values.
struct Undecided {
  std::string constraint;
  bool decided_nothing = false;
  std::map<std::string, std::uint64_t> lacking = {};  ///< For each given field, how many records lacked it.
};

/// A constraint over a managed context that nobody filled.
struct Unfilled {
  std::string constraint;
  std::string context;
};

/// What one run checked and found, and what it could not check. Earlier runs on the same state are not counted.
struct INFUSE_API Summary {
  /// The command's exit statuses.
  enum class Status : std::uint8_t {
    nothing_found = 0,  ///< Everything was checked, and nothing was found.
    found = 1,          ///< Everything was checked, and something was found.
    unchecked = 2,      ///< Something went unchecked, whatever else was found.
  };

  /// How a front end names things in `notes` and `warnings`. The defaults suit a C++ program.
  struct Wording {
    std::function<std::string(std::uint64_t tag)> place = nullptr;  ///< It says where the record of a tag came from.
    std::string reorder = "a reorder of";
    std::string no_sort = "sort = false";
    std::string drain = "draining";
    std::string rewind = "Checker::rewind";
    std::string load = "Job::load";
  };

  Stats stats;                   ///< The checker's counts, for this run alone.
  std::uint64_t violations = 0;  ///< Those raised by the constraints that have no alarm.
  std::uint64_t alarms = 0;      ///< It counts the alarms that opened.

  /// This part of `stats.refused` counts the optional values that were refused by themselves. Their records were
  /// checked without them.
  std::uint64_t refused_values = 0;

  // Any of these means that something went unchecked, and so do refusals and predicate errors in `stats`.
  TooLate too_late;
  std::vector<Undecided> undecided;  ///< Only one that decided nothing changes the status.
  std::vector<Unfilled> unfilled;
  std::vector<Unfilled> outlasted;  ///< Records leave these contexts before a `hold` or a look-ahead is over.
  std::vector<std::string> hidden_by_sorting;  ///< The constraints that look for disorder, if the input was sorted.
  bool is_empty = false;                       ///< There were no records, and there is no state.
  bool is_cut_short = false;                   ///< The run ended before the end of an input that has one.

  // These change no status.
  std::uint64_t pending = 0;         ///< The records whose deadline lies after the end of the data.
  std::vector<std::string> waiting;  ///< The constraints that fail at the end, while their alarms wait to open.
  std::uint64_t kept = 0;            ///< The records that the state keeps back for the next run.
  std::uint64_t suspects = 0;        ///< Of those, the ones that wait because their time is far from the clock.

  /// The results that the sink had no function for.
  Outcome unhandled;

  [[nodiscard]] std::uint64_t refused_records() const { return stats.refused - refused_values; }

  /// It words the counts for people, as in `2 refused, 1 value refused`. It is empty if nothing was.
  [[nodiscard]] std::string refusals() const;

  [[nodiscard]] bool all_checked() const;
  [[nodiscard]] bool found() const { return violations + alarms + stats.dropped + stats.withdrawn > 0; }
  [[nodiscard]] Status status() const { return status(found()); }

  /// For a sink that has its own idea of what counts as found.
  [[nodiscard]] Status status(bool has_found) const;

  /// It gives people a sentence for each way in which something went unchecked. Refusals have their own messages.
  [[nodiscard]] std::vector<std::string> warnings(const Wording& wording) const;

  /// It gives people a sentence for each other thing that is worth knowing.
  [[nodiscard]] std::vector<std::string> notes(const Wording& wording) const;
};

/// Prints the counts on one line, and then each warning and note on a line of its own.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Summary& summary);

}  // namespace infuse
