#pragma once

#include <cstdio>
#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "cli/row_output.hpp"
#include "read/edit/row_editor.hpp"
#include "read/stream/sorter.hpp"
#include "read/stream/transcriber.hpp"

namespace infuse::cli {

/// Whether `clean` empties this value. A computed field has no cell to empty.
bool is_emptied(const FieldFlag& flag, const RecordInfo& record);

/// For `clean` and `flag`, it keeps each row until its verdict and those of all before it are in, and then writes it to
/// where it belongs.
class RowWriter {
 public:
  struct Fate {
    bool is_refused = false;
    std::string reason;  ///< It is why the row is among the rejects, and empty if it is not.

    /// This is the row's record type, if it has flags. Then `clean` lists only its failed values, and keeps the row.
    std::string record = {};
    std::vector<io::FlagCells> flags = {};
  };

  struct Settings {
    bool adds_flags = false;  ///< It writes every row with its flags, and so rejects and empties nothing.
    std::vector<std::string> files;
    std::optional<std::string> rejects;
    ReadOptions reading;
  };

  /// What a later run needs, to write on as this one would.
  struct Backlog {
    struct Row {
      SourceText::Piece::Kind kind;
      std::uint64_t tag;
      std::string text;
      std::optional<Fate> fate;
    };

    bool is_mid_line = false;
    std::string header;
    std::vector<Row> rows;
    std::optional<io::Form> form;

    // These say where the outputs ended, if the run may have written more after the save.
    std::optional<RowOutput::Position> kept_until = std::nullopt;
    std::optional<RowOutput::Position> rejected_until = std::nullopt;

    bool adds_flags = false;
  };

  /// Opens the file of rejects now, so that a bad path costs no run. After an earlier run, it adds to that.
  RowWriter(Settings settings, const Rules& rules, const Backlog* earlier);

  /// The verdicts from here on are those of these rules.
  void use_rules(const Rules& rules);

  /// Whether a file that starts like this holds rejects.
  static bool is_file_of_rejects(std::string_view start);

  /// Flushes, and returns once the rows are on the disk. `is_last` says that the run will write nothing more.
  Backlog sync(bool is_last);

  /// Before its entries are checked.
  void expect(SourceText text, const io::Form& form);

  /// The rows from here on may have been sorted by time. They are held back, to be written in the order of the input.
  void hold_for_input_order();

  /// Writes the rows that were held back.
  void release();

  /// It takes the raising of a test, so that the rejects can say why a value failed.
  void note_failure(const Violation& violation);

  void note(const Verdict& verdict);
  void note(const Refusal& refusal);

  /// It is called after each call of the checker.
  void flush();

  /// The rows that went to the rejects because they came too late to be checked.
  [[nodiscard]] std::uint64_t unchecked() const { return unchecked_; }

 private:
  /// Pieces of text, so joined that none runs into the next.
  struct Output {
    std::string pending;
    bool is_mid_line = false;

    void append(std::string_view text);
  };

  [[nodiscard]] const SourceText::Piece& next_piece() const { return waiting_.front().pieces[pieces_done_]; }
  std::string_view take_piece();
  void write_decided(bool call_is_over);
  [[nodiscard]] Fate fate_of(const Verdict& verdict);
  void decide(std::uint64_t tag, Fate fate);
  void decide_followers(std::uint64_t tag, std::size_t count, const Fate& fate);
  [[nodiscard]] bool gets_flags(const Fate& fate) const;
  std::string_view flagged(std::string_view row);
  void write_record(std::uint64_t tag, const Fate& fate, std::string_view row);
  void write_other(SourceText::Piece::Kind kind, std::uint64_t tag, std::string_view text);
  void keep(std::uint64_t tag, std::string_view text);
  void write_pending();
  io::RowEditor& editor();
  void start_rejects();
  void reject(io::Place place, const Fate& fate, std::string_view row);

  Settings settings_;
  Rules rules_;
  std::unique_ptr<io::RowEditor> editor_;  // It is made when it is first needed.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> rejects_file_{nullptr, std::fclose};
  RowOutput kept_output_;
  std::optional<RowOutput> rejects_output_;
  std::optional<io::Form> form_;
  std::string header_;
  std::deque<SourceText> waiting_;
  std::size_t pieces_done_ = 0;  // of the first of those
  std::size_t bytes_done_ = 0;
  std::unordered_map<std::uint64_t, Fate> fates_;              // by tag, of rows that wait for an earlier one
  std::unordered_set<std::uint64_t> rejected_before_verdict_;  // These are the tags of rows with a refused value.
  std::map<std::pair<std::uint64_t, std::string>, std::string> failures_;  // It has reasons by tag and constraint.
  std::optional<io::Sorter> held_;
  std::string flagged_row_;
  Output kept_;
  Output rejected_;
  std::uint64_t unchecked_ = 0;
};

}  // namespace infuse::cli
