// Where `clean` writes its rows, so that a run which was cut off can be resumed.
//
// The state says how long a regular file was at the last save. What lies beyond that was written by a run that did not
// end well. Its torn last row is cut off. Its whole rows stay, since a pipe cannot give them again, and if the input is
// replayed they are recognised and not written twice.
#pragma once

#include <fstream>
#include <optional>
#include <string>

#include "read/reader.hpp"

namespace infuse::cli {

class RowOutput {
 public:
  struct Position {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t offset = 0;
  };

  /// `what` is for messages, as in `cannot write the results`. The caller keeps the descriptor open.
  RowOutput(int descriptor, std::string what, bool has_quotes)
      : descriptor_(descriptor), what_(std::move(what)), has_quotes_(has_quotes) {}

  /// It is called before the first write. It has no effect if this is another file than the one that the position is
  /// in.
  void resume_at(const Position& position) { resumed_ = position; }

  /// The text is whole rows in UTF-8, and is written in the form's encoding. Returns false if the reader has gone.
  bool write(std::string_view text, const io::Form& form);

  /// Returns once all is on the disk. There is no position unless it is a regular file.
  std::optional<Position> sync();

  [[nodiscard]] bool is_empty() const;

  /// Whether the file has rows of an earlier run that this one has not come to.
  [[nodiscard]] bool is_ahead() const { return resumed_ || matched_ < earlier_end_; }

 private:
  [[nodiscard]] std::optional<Position> end() const;
  void cut_torn_row(const io::Form& form);
  [[nodiscard]] std::size_t count_written_before(std::string_view bytes, const io::Form& form);
  [[noreturn]] void fail(int error) const;

  int descriptor_;
  std::string what_;
  bool has_quotes_;
  std::optional<Position> resumed_;  // It is kept until the first write, which tells the form of the rows.
  std::ifstream earlier_;
  std::uint64_t matched_ = 0;  // Up to here the file has what this run would have written.
  std::uint64_t earlier_end_ = 0;
};

}  // namespace infuse::cli
