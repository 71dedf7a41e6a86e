#pragma once

#include <atomic>
#include <list>
#include <map>

#include <infuse/checker.hpp>

#include "io/report/report.hpp"
#include "native/arrow_input.hpp"
#include "native/arrow_output.hpp"
#include "native/objects.hpp"

namespace infuse::python {

/// Takes a checker through Arrow streams. Only `cancel` and `records` may be called beside another call, and those that
/// do the checking need no GIL.
class Run {
 public:
  struct Settings {
    std::vector<std::string> sources;  ///< Record types and managed contexts. At one time, the earlier goes first.
    std::size_t threads = 0;
    bool passed = false;
    bool details = false;
    bool reports = false;
  };

  Run(const Rules& rules, Settings settings, const pybind11::dict& predicates);

  /// Rows of one source, for the next `load` or the next steps.
  void open(std::size_t source, const pybind11::capsule& stream);

  /// Fills the managed contexts from all that is open, in one step.
  void load();

  /// Checks on until there are results worth taking. False once all that was open has been checked.
  bool step();

  void advance(std::int64_t microseconds);

  /// Gives every record its verdict, and adds the alarms that are still open.
  void finish(bool drains);

  /// It raises what a predicate has raised.
  pybind11::dict take();

  void cancel() { is_cancelled_ = true; }
  [[nodiscard]] std::uint64_t records() const { return records_; }

  /// After `finish`.
  [[nodiscard]] pybind11::dict counts() const;
  [[nodiscard]] std::string report(const std::string& rules_name);

  /// A bit for each row of a source: whether it was neither refused, dropped nor withdrawn.
  [[nodiscard]] pybind11::bytes clean_rows(std::size_t source, std::size_t rows) const;

 private:
  struct Open {
    std::size_t source;
    const RecordInfo& record;
    std::optional<std::size_t> time_field;
    Rows rows;

    Open(std::size_t own_source, const RecordInfo& own_record, ArrowArrayStream& stream);

    [[nodiscard]] Time time_of(std::size_t row) const {
      return time_field ? rows.time_of(*time_field, row) : Time::min();
    }
  };

  Options options();
  Sink sink();
  [[nodiscard]] const std::string& source_of(std::uint64_t tag) const;
  void fill(Batch& batch);
  void take_rows(Open& open, std::size_t count);

  Rules rules_;
  Settings settings_;
  PythonPredicates predicates_;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<std::uint64_t> records_ = 0;
  Checker checker_;
  std::list<Open> open_;
  std::vector<Value> values_;
  std::vector<Label> labels_;
  Batch batch_;
  Batch next_;  // which is filled while that is checked

  Tables tables_;
  std::map<const std::string*, std::optional<Time>> openings_;  // by their message, which an episode owns
  std::vector<std::uint64_t> lost_;                             // their tags
  std::optional<io::Report> report_;
  std::vector<std::string> first_refusals_;
};

}  // namespace infuse::python
