#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <infuse/alarm.hpp>
#include <infuse/verdict.hpp>

namespace infuse {

struct Event {
  enum class Kind : std::uint8_t { cleared, raised };

  Kind kind;
  std::uint64_t step;        ///< Counts the checker's steps from 1.
  std::optional<Time> time;  ///< The clock at that step; nothing until something has set it.
  Violation violation;

  [[nodiscard]] bool raised() const { return kind == Kind::raised; }
  bool operator==(const Event&) const = default;
};

/// A record, change or group that was not taken, or one value of a record.
struct Refusal {
  enum class Reason : std::uint8_t {
    bad_field,
    bad_id,
    too_late,
    too_far_ahead,
    too_many_elements,
    too_far_behind,
    bad_value,    ///< Only the value of an optional field was refused. The pushed record goes on without it.
    bad_message,  ///< A message from a topic could not be read, or fits no record type.
    retired,      ///< Its device was retired while the record waited for its verdict.
  };

  Reason reason;
  std::optional<std::size_t> index;  ///< Its place in this call's batch or span; nothing if it had to wait.
  std::string id;
  std::uint64_t tag;
  std::string field;  ///< It is given for `bad_field` and `bad_value`.
  std::string message;
};

/// The enumerator's name, such as `too_late`.
INFUSE_API std::string_view name_of(Refusal::Reason reason);

/// An extern predicate threw, so that one test was unknown.
struct PredicateError {
  std::string constraint;  ///< Empty if the test was part of a `where` or a computed field.
  std::string predicate;
  std::vector<Record> records;
  std::string message;
};

/// All that one call brought about.
struct Outcome {
  /// They are ordered by step, then constraint, then cleared before raised, then their records' arrival.
  std::vector<Event> events;
  std::vector<Refusal> refusals;

  /// There are at most 100 for each constraint: those of the earliest records. `Stats::predicate_errors` counts them
  /// all.
  std::vector<PredicateError> errors;

  /// In the order that they came about; at one time by declaration, then closed before opened, then by key.
  std::vector<AlarmEvent> alarms = {};

  /// In the order that they came about. Records that pass are here only with `Options::all_verdicts`.
  std::vector<Verdict> verdicts = {};

  /// After a reload, these are the contexts that are new or changed, and so have only those of their records that were
  /// still live. After them come the series terms that are new, and so start with no history.
  std::vector<std::string> partial_contexts = {};
};

/// Takes results as they come, in place of an Outcome. See `Checker::deliver_to`.
struct Sink {
  std::function<void(const Event&)> on_event = nullptr;
  std::function<void(const Refusal&)> on_refusal = nullptr;
  std::function<void(const PredicateError&)> on_error = nullptr;
  std::function<void(const AlarmEvent&)> on_alarm = nullptr;
  std::function<void(const Verdict&)> on_verdict = nullptr;

  /// A reload calls this last, before the new rules take over. If it throws, the old rules stay.
  std::function<void(const Rules&)> before_reload = nullptr;
};

/// Names the constraint that would pass `Options::max_violations`.
class INFUSE_API TooManyViolations : public std::runtime_error {
 public:
  TooManyViolations(const std::string& constraint, std::size_t limit);
};

/// A snapshot could not be written or read. The message says why: it may be foreign, cut short, damaged or too new.
class INFUSE_API SnapshotError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ConstraintStats {
  std::string name;
  std::uint64_t raised = 0;
  std::uint64_t cleared = 0;
  std::uint64_t steps = 0;  ///< Those that concerned it.
  std::uint64_t tasks = 0;  ///< The checks that those steps were gathered into.

  /// Its tests that a record made unknown by lacking a value, each counted once for that record.
  std::uint64_t unknown = 0;
  std::uint64_t dropped = 0;  ///< The records that it dropped or withdrew.
};

struct Stats {
  std::uint64_t records = 0;  ///< Pushed or added, refused ones included.
  std::uint64_t steps = 0;
  std::uint64_t late = 0;             ///< Records older than the clock.
  std::uint64_t missed_contexts = 0;  ///< Contexts that late records were too old for, by `keep` or `keep last`.
  std::uint64_t refused = 0;          ///< Every refusal, also those of single values.
  std::uint64_t live_elements = 0;    ///< Records that are in a context, or waiting to enter one or for a verdict.
  std::vector<ConstraintStats> constraints;
  std::uint64_t predicate_errors = 0;  ///< The calls of extern predicates that threw.
  std::uint64_t dropped = 0;
  std::uint64_t withdrawn = 0;
  std::uint64_t held = 0;  ///< Records that have no verdict yet.

  /// Records that came too late to be checked in full, such as one that is older than the newest of its series. It
  /// starts from zero when a checker is restored.
  std::uint64_t too_late = 0;
};

INFUSE_API std::ostream& operator<<(std::ostream& out, const Event& event);
INFUSE_API std::ostream& operator<<(std::ostream& out, const Refusal& refusal);
INFUSE_API std::ostream& operator<<(std::ostream& out, const PredicateError& error);
INFUSE_API std::ostream& operator<<(std::ostream& out, const ConstraintStats& stats);

/// These end each of their lines.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Outcome& outcome);
INFUSE_API std::ostream& operator<<(std::ostream& out, const Stats& stats);

}  // namespace infuse
