#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace infuse::io {

/// Splits lines into cells, by RFC 4180. A quote inside an unquoted cell is an ordinary character.
class RowSplitter {
 public:
  /// Where a cell is in its row, with its quotes and its padding.
  struct Span {
    std::size_t begin;
    std::size_t end;
  };

  static constexpr std::size_t max_cells = 1 << 16;

  /// A space stands for any run of blanks. Without `quotes`, every quote is an ordinary character.
  explicit RowSplitter(char delimiter, bool quotes = true) : delimiter_(delimiter), quotes_(quotes) {}

  /// Unquoted cells lose the blanks around them.
  void expect_padding() { padded_ = true; }

  /// Starts a row. While `is_open()`, a quoted cell runs on, and the row needs `resume` with the next line.
  void start(std::string_view line);
  void resume(std::string_view line_end, std::string_view line);
  [[nodiscard]] bool is_open() const { return state_ == State::quoted; }

  /// They last as long as the line does, until the next `start`. Splitting stops soon after `max_cells`.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

  /// It takes a whole row, without its line end. It ends the row that was being split.
  std::vector<Span> spans_of(std::string_view row);

  /// Something other than a delimiter followed a closing quote.
  [[nodiscard]] bool is_malformed() const { return malformed_; }
  [[nodiscard]] bool starts_with_quote() const { return !ends_.empty() && ends_.front().second; }
  [[nodiscard]] bool is_padded() const { return padded_; }
  [[nodiscard]] char delimiter() const { return delimiter_; }

 private:
  enum class State : std::uint8_t { unquoted, quoted, after_quote, closed };

  void scan(std::string_view line);
  inline void take(char c);
  void end_cell();
  [[nodiscard]] bool is_between_cells() const { return delimiter_ == ' ' && state_ == State::unquoted && only_blanks_; }

  char delimiter_;
  bool quotes_;
  bool padded_ = false;
  std::vector<std::string_view> cells_;

  // For a row with quotes, these hold its cells' text, and where each ends.
  State state_ = State::unquoted;
  bool malformed_ = false;
  bool only_blanks_ = true;
  std::string text_;
  std::vector<std::pair<std::size_t, bool>> ends_;  // and whether it was quoted
};

}  // namespace infuse::io
