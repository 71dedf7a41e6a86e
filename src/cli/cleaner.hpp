#pragma once

#include <cstdio>
#include <deque>
#include <unordered_map>

#include "cli/transcriber.hpp"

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
      Transcript::Piece::Kind kind;
      std::uint64_t tag;
      std::string text;
      std::optional<Fate> fate;
    };

    bool is_mid_line = false;
    std::string header;
    std::vector<Row> rows;
    std::optional<io::Form> form;
  };

  /// Opens the file of rejects now, so that a bad path costs no run. After an earlier run, it adds to that.
  Cleaner(std::vector<std::string> files, std::optional<std::string> rejects, const Backlog* earlier);

  /// After `flush`. Returns once the rejects are on the disk.
  Backlog sync();

  /// Before its entries are checked.
  void expect(Transcript transcript);

  void note(const Verdict& verdict);
  void note_refusal(io::Place place, std::string_view message);

  /// After each call of the checker.
  void flush();

 private:
  /// Pieces of text, so joined that none runs into the next.
  struct Output {
    std::string pending;
    bool is_mid_line = false;

    void append(std::string_view text);
  };

  [[nodiscard]] const Transcript::Piece& next_piece() const { return waiting_.front().pieces[pieces_done_]; }
  std::string_view take_piece();
  void write_decided(bool call_is_over);
  void start_rejects();
  void reject(io::Place place, const Fate& fate, std::string_view row);

  std::vector<std::string> files_;
  std::optional<std::string> rejects_path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> rejects_file_{nullptr, std::fclose};
  std::optional<io::Form> form_;
  std::string header_;
  std::deque<Transcript> waiting_;
  std::size_t pieces_done_ = 0;  // of the first of those
  std::size_t bytes_done_ = 0;
  std::unordered_map<std::uint64_t, Fate> fates_;  // by tag, of rows that wait for an earlier one
  Output kept_;
  Output rejected_;
};

}  // namespace infuse::cli
