#pragma once

#include <atomic>
#include <map>

#include <infuse/job.hpp>
#include <infuse/report.hpp>

#include "native/arrow_output.hpp"
#include "native/predicates.hpp"
#include "native/table_stream.hpp"
#include "native/text_file.hpp"

namespace infuse::python {

/// A job whose streams are Arrow's or files, and whose sink fills Arrow's tables. Only `cancel` and `records` may be
/// called beside another call, and those that do the checking need no GIL.
class Run {
 public:
  struct Settings {
    std::vector<std::string> sources;  ///< Record types and managed contexts. At one time, the earlier goes first.
    std::vector<std::string> places;   ///< What messages call each source.
    std::size_t threads = 0;
    std::optional<Duration> max_jump;
    std::optional<std::size_t> max_violations;
    bool sorted = true;
    bool drain = false;
    bool passed = false;
    bool details = false;
    std::optional<std::string> report_title;  ///< If it is given, there is a report, which calls the rules so.
  };

  Run(const Rules& rules, Settings settings, const pybind11::dict& predicates);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// Shows it a table before that is put in order, so that it can tell which times are wrong.
  void note_order(std::size_t source, const pybind11::capsule& stream, bool was_reordered);

  /// RowBlock of one source, for the next `load` or the next steps.
  void open(std::size_t source, const pybind11::capsule& stream);

  /// As `open`, for a file that the command reads.
  void open_file(std::size_t source, const pybind11::dict& settings);

  /// Fills the managed contexts from all that is open, in one step.
  void load();

  /// Checks on until there are results worth taking. False once all that was open has been checked.
  bool step();

  void advance(std::int64_t microseconds);

  /// Gives every record its verdict, and adds the alarms that are still open.
  void finish();

  /// It raises what a predicate has raised.
  pybind11::dict take();

  void cancel() { is_cancelled_ = true; }
  [[nodiscard]] std::uint64_t records() const { return records_; }

  /// It has the arguments of `infuse.Summary`.
  [[nodiscard]] pybind11::dict summary() const;
  [[nodiscard]] std::string report();

  /// A bit for each row of a source: whether it was checked in full, and neither refused, dropped nor withdrawn.
  [[nodiscard]] pybind11::bytes clean_rows(std::size_t source, std::size_t rows) const;

  /// The same records of a source that is a file, as `read_clean_records` gives them.
  [[nodiscard]] pybind11::list clean_records(std::size_t source) const;

  /// The rows of a source that is a file, as `read_row_names` gives them.
  [[nodiscard]] pybind11::list row_names(std::size_t source) const;

 private:
  Options options();
  JobSink sink();
  [[nodiscard]] Summary::Wording wording() const;
  [[nodiscard]] const std::string& source_of(std::uint64_t tag) const;
  void note_lost(std::uint64_t tag, std::string_view id);
  void note_flags(const Verdict& verdict);
  void note_flags(const Refusal& refusal);
  bool check_until_worth_taking();

  Rules rules_;
  Settings settings_;
  std::set<const RecordInfo*>
      tested_types_;  // These rules have their tests, which a share of the constraints may lack.
  PythonPredicates predicates_;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<std::uint64_t> records_ = 0;
  std::uint64_t records_at_hand_ = 0;  // They count as progress once they are checked.
  std::vector<TableSource> sources_;
  io::FileNames places_;
  std::map<std::size_t, io::DataFile> files_;  // These are the sources that are files, by their numbers.
  std::shared_ptr<io::KeySpellings> spellings_ = std::make_shared<io::KeySpellings>();
  std::vector<std::unique_ptr<RecordStream>> open_;
  std::unique_ptr<RecordStream> merged_;
  Job job_;

  Tables tables_;
  std::map<std::string, std::optional<Time>> openings_;  // It is indexed by each open alarm's name and key.
  std::vector<std::uint64_t> lost_;                      // their tags
  LostRecords lost_in_files_;
  FailedValues failed_in_files_;
  std::vector<std::string> notes_;
  std::optional<Report> report_;
};

}  // namespace infuse::python
