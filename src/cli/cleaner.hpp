#pragma once

#include <cstdio>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "cli/row_output.hpp"
#include "read/stream/transcriber.hpp"

namespace infuse::cli {

/// Keeps each row until its verdict and those of all before it are in, and then writes it to where it belongs.
class Cleaner {
 public:
  struct Fate {
    bool is_refused = false;
    std::string reason;  ///< Empty if it passed.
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
  };

  /// Opens the file of rejects now, so that a bad path costs no run. After an earlier run, it adds to that.
  Cleaner(std::vector<std::string> files, std::optional<std::string> rejects, bool has_quotes, const Backlog* earlier);

  /// Whether a file that starts like this holds rejects.
  static bool is_file_of_rejects(std::string_view start);

  /// Flushes, and returns once the rows are on the disk. `is_last` says that the run will write nothing more.
  Backlog sync(bool is_last);

  /// Before its entries are checked.
  void expect(SourceText text, const io::Form& form);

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
  void start_rejects();
  void reject(io::Place place, const Fate& fate, std::string_view row);

  std::vector<std::string> files_;
  std::optional<std::string> rejects_path_;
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
  Output kept_;
  Output rejected_;
  std::uint64_t unchecked_ = 0;
};

}  // namespace infuse::cli
