#pragma once

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/batch.hpp>
#include <infuse/options.hpp>
#include <infuse/outcome.hpp>
#include <infuse/source.hpp>

namespace infuse {

namespace base {
struct Tuning;
}

struct Restored;

/// Checks rules over live data.
///
/// A call returns with everything checked, and its Outcome holds what was raised, cleared and refused. Bad data is
/// refused by itself and changes nothing. A programming mistake throws UsageError before anything changes, and so does
/// a call made from inside a predicate or a sink, or on a checker that was moved from.
///
/// Any other exception ends a call halfway: a shortage of memory, TooManyViolations, or what a sink or
/// `Options::interrupt` throws. The checker has then failed, and every later call throws UsageError.
///
/// One thread uses a checker at a time. Separate checkers are independent.
class INFUSE_API Checker {
 public:
  /// Throws UsageError if an extern predicate is undefined, or defined with other parameters than declared; or if
  /// the options have `Steps::change` and the rules have verdicts or a variable over a record type.
  explicit Checker(const Rules& rules, const Options& options = {});
  Checker(Checker&&) noexcept = default;
  Checker& operator=(Checker&&) noexcept = default;

  /// The record enters each fed context of its type whose `where` it satisfies. Its time moves the clock.
  Outcome push(std::string_view record, const Fields& fields, const Label& label = {});

  /// Changes a managed context. Adding an id that is present replaces its element.
  Outcome add(std::string_view context, const Label& label, const Fields& fields);
  Outcome remove(std::string_view context, const Label& label);

  Outcome apply(const Batch& batch);

  /// Lets time pass with no record. The clock never moves back.
  template <typename Unit>
  Outcome advance(std::chrono::sys_time<Unit> time) {
    return advance_to(Value{time}.get<Time>());
  }

  /// The greatest time that a record or `advance` has brought, less `Options::reorder`. Nothing before the first.
  [[nodiscard]] std::optional<Time> clock() const;

  /// The earliest time at which `advance` would do something.
  [[nodiscard]] std::optional<Time> next_due() const;

  /// Takes in at once all that `Options::reorder` holds back, as at the end of the input. So it does with the records
  /// that are ahead of the application's clock, which they do not move. Suspect records are checked or refused.
  Outcome catch_up();

  /// Catches up, and then moves the clock until nothing is due.
  Outcome drain();

  /// Catches up, and then gives each record that a `hold` still has its verdict, by arrival. No time passes.
  Outcome settle();

  /// Drops a record from one of this checker's results, as a `resolve` would, or withdraws it if it has passed. One
  /// that is no longer live is refused. Throws UsageError if the rules have no `resolve`, `hold` or `passed` context.
  Outcome drop(const Record& record);

  /// Goes on under other rules, in one step, with all that they have in common with these by name. Throws UsageError if
  /// a live record does not fit them. Whatever it throws, but for a sink's exception, nothing has changed.
  Outcome reload(const Rules& rules);

  /// Sets a wrong clock back, in one step. The records that are ahead of the new time leave their contexts and come
  /// back as refusals, and all the others stay. It does nothing if the clock is not ahead of that time.
  Outcome rewind(Time time);

  /// Forgets a device that has gone for good, in one step: `retire("device", "attic")`. Every live record with that
  /// value in that field leaves its contexts, also the managed ones. Its series end, and each alarm that has the field
  /// in its key closes for it. A later record starts afresh. Throws UsageError if no record type has such a field.
  Outcome retire(std::string_view field, Value value);

  /// Writes a snapshot, with bytes of the application's own, such as a queue's offset. Throws SnapshotError if the
  /// stream fails, which leaves the checker sound.
  void save(std::ostream& out, std::string_view bookmark = {}) const;

  /// A checker that goes on as the saved one would have. It has the saved `steps`, `reorder`, `max_jump`,
  /// `max_elements` and `application_clock`, wherever the options leave them at their defaults. Throws SnapshotError.
  [[nodiscard]] static Restored restore(std::istream& in, const Options& options = {});

  /// From now on, every call gives its results to the sink as they come, in their order and on the calling thread, so
  /// that no call has to hold them all. What the sink has no function for stays in the call's Outcome.
  void deliver_to(Sink sink);

  /// From now until a reload, it also shows each record that it accepts, before the results of that record's step.
  void observe(std::function<void(RecordView)> on_record);

  /// Gives every record of a restored checker another tag. Call it before any result has shown one of them.
  void retag(const std::function<std::uint64_t(std::uint64_t)>& new_tag);

  /// Makes the ids and the counts go on from so many pushed records, of which some were refused before they reached it.
  void count_refused(std::uint64_t pushed, std::uint64_t refused);

  /// Binds a struct to a record type: `source<Fix>("Fix", field("taxi", &Fix::taxi), ...)`. Throws UsageError, naming
  /// every mismatch, if a field is unknown, bound twice or of another type, or is neither bound nor optional.
  template <typename T, typename... Getters>
  [[nodiscard]] Source<T> source(std::string_view record, const detail::Member<Getters>&... members) {
    return Source<T>{core_, record, members...};
  }

  /// The violations that stand now, by constraint and then by their records' arrival.
  [[nodiscard]] std::vector<Violation> violations() const;
  [[nodiscard]] std::vector<Violation> violations(std::string_view constraint) const;
  [[nodiscard]] bool holds(std::string_view constraint) const;

  /// Those that are open now, by declaration and then by key.
  [[nodiscard]] std::vector<Alarm> alarms() const;

  /// Likewise, those whose keys are failing, but not yet for long enough to open. They have no message yet.
  [[nodiscard]] std::vector<Alarm> waiting_alarms() const;

  [[nodiscard]] Stats stats() const;
  [[nodiscard]] Rules rules() const;

  /// Those that it was given, and those that a snapshot brought.
  [[nodiscard]] Options options() const;

  /// The first refusal that makes "no violations" untrustworthy: that of a malformed record or value, or else the first
  /// of all if no record was accepted.
  [[nodiscard]] std::optional<Refusal> first_troubling_refusal() const;

 private:
  friend detail::Access;
  Checker(const Rules& rules, const Options& options, const base::Tuning& tuning);
  explicit Checker(std::shared_ptr<runtime::Core> core) : core_(std::move(core)) {}
  static Restored restore(std::istream& in, const Options& options, const base::Tuning& tuning);
  Outcome advance_to(Time time);

  std::shared_ptr<runtime::Core> core_;
};

struct Restored {
  Checker checker;
  std::string bookmark;
};

/// For people: how `Engine::automatic` would check each constraint, and warnings about the rules. The wording may
/// change between releases.
INFUSE_API std::string explain(const Rules& rules);

/// For people: the constraints and alarms that can never fire or will always fire, and why. Each is proved, so there is
/// no false one, and a dead rule may go unnoticed. `explain` has them too.
INFUSE_API std::vector<std::string> warnings(const Rules& rules);

}  // namespace infuse
