// Looks inside a checker, for the command and the matchers. Like all in `detail`, it may change in any release.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <infuse/checker.hpp>

namespace infuse::detail {

/// Until a reload, the checker also shows each record that it accepts, before the events of its step.
INFUSE_API void observe(Checker& checker, std::function<void(RecordView)> on_record);

/// With those that a snapshot brought.
INFUSE_API Options options_of(const Checker& checker);

/// Makes ids and counts go on from so many pushed records, of which some were refused before they reached the checker.
INFUSE_API void count_refused(Checker& checker, std::uint64_t pushed, std::uint64_t refused);

/// They were loaded from the same text, and with the same settings.
INFUSE_API bool are_alike(const Rules& a, const Rules& b);

/// Gives every record of a restored checker another tag, before any result has shown one.
INFUSE_API void retag(Checker& checker, const std::function<std::uint64_t(std::uint64_t)>& new_tag);

/// What an alarm's constraint reads of one record type.
struct Subject {
  const RecordInfo* record;
  std::vector<std::string> key;     ///< The fields that tell one source of such records from another.
  std::vector<std::string> fields;  ///< The others that are numbers, bools or durations.

  bool operator==(const Subject&) const = default;
};

/// One for each record type that the alarm's violations can bind.
INFUSE_API std::vector<Subject> subjects(const Rules& rules, const AlarmInfo& alarm);

/// Follows one constraint and the records with one id through a run, to say why they were blamed or were not.
class INFUSE_API Inquiry {
 public:
  /// Throws UsageError for an unknown constraint. `place` says where a record came from.
  Inquiry(const Rules& rules, std::string_view constraint, std::string id,
          std::function<std::string(RecordView)> place);

  /// The checker to run. Each of its events and verdicts must be given to `note`.
  [[nodiscard]] Checker checker(Options options) const;
  void note(const Event& event);
  void note(const Verdict& verdict);

  [[nodiscard]] bool found() const;
  [[nodiscard]] bool blamed() const;
  [[nodiscard]] std::string answer() const;

 private:
  class Notes;
  std::shared_ptr<Notes> notes_;
};

/// Whether each violation of the constraint clears within the call that raises it.
INFUSE_API bool is_momentary(const Rules& rules, std::string_view constraint);

/// Whether the constraint has a `resolve` with a policy of its own.
INFUSE_API bool drops_records(const Rules& rules, std::string_view constraint);

INFUSE_API bool is_managed(RecordView record);

/// Its time, if that was behind the clock when it arrived.
INFUSE_API std::optional<Time> time_if_late(RecordView record);

/// A refusal that makes "no violations" hollow: that of a malformed record, or the first if no record was accepted.
INFUSE_API std::optional<Refusal> troubling_refusal(const Checker& checker);

}  // namespace infuse::detail
