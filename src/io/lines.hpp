#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace infuse::io {

class Converter;

/// The limit on a line, and on a record that spans lines inside quotes.
constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

/// Thrown by a read that was told to give up.
struct Stopped {};

/// Fills some of the buffer, waiting if it must, and returns how much. 0 is the end.
using ReadBytes = std::function<std::size_t(std::span<char> buffer)>;

/// Tells the user of something that is no error.
using Notify = std::function<void(const std::string& message)>;

/// Sees all of a stream after its byte order mark, as it is; but UTF-16 as UTF-8.
using Tee = std::function<void(std::string_view text)>;

/// Turns text that a Tee saw back into its stream's `Lines::encoding()`.
std::string encode(std::string text, const std::string& encoding);

/// A stream's lines as UTF-8, whether they end in LF, CRLF or CR. The stream may be UTF-16; a line that is not UTF-8 is
/// taken as Windows-1252. It never reads past the line that it is asked for, so a live stream's last line is not held
/// up.
class Lines {
 public:
  Lines(std::string name, ReadBytes read, Notify notify, Tee tee = nullptr);
  Lines(Lines&&) noexcept;
  ~Lines();

  /// Without its line end, and valid until the next call. Throws InputError for a line past the limit.
  std::optional<std::string_view> next();

  /// So many bytes past the end of `unread()` can be read, and mean nothing.
  static constexpr std::size_t padding = 64;

  /// What is known to be UTF-8 from the start of the next line on, for a caller that finds the line's end itself.
  [[nodiscard]] std::string_view unread() const {
    const bool between_lines = !put_back_ && start_ < valid_until_;
    const std::size_t start = start_ + (last_end_ == '\r' && buffer_[start_] == '\n' ? 1 : 0);
    return between_lines ? std::string_view{buffer_.data() + start, valid_until_ - start} : std::string_view{};
  }

  /// Passes over the lines of `unread()` up to the one that this byte ends.
  void skip_through(const char* line_end, std::size_t lines) {
    start_ = static_cast<std::size_t>(line_end + 1 - buffer_.data());
    last_end_ = *line_end;
    number_ += lines;
  }

  /// The next call gives the same line again.
  void put_back() { put_back_ = true; }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t number() const { return number_; }

  /// Empty unless it is UTF-16.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] bool has_byte_order_mark() const { return marked_; }

  /// What ended the line before this one.
  [[nodiscard]] std::string_view previous_end() const { return previous_end_; }

  void notify(std::string_view message) const;

 private:
  bool fill();
  bool read_into(std::string& bytes);
  void detect_encoding();
  std::size_t line_end();
  std::size_t find(char byte, std::size_t& cached) const;
  std::string_view as_utf8(std::string_view line);

  std::string name_;
  ReadBytes read_;
  Notify notify_;
  Tee tee_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t next_feed_ = 0;  // where the searches for each line end have got to
  std::size_t next_return_ = 0;
  std::size_t valid_until_ = 0;  // known to be UTF-8
  bool ended_ = false;
  bool detected_ = false;
  bool marked_ = false;
  std::string encoding_;
  std::unique_ptr<Converter> utf16_;
  std::unique_ptr<Converter> windows_1252_;
  std::string undecoded_;
  std::string converted_;

  std::string_view line_;
  std::string_view previous_end_;
  char last_end_ = '\n';
  std::uint64_t number_ = 0;
  bool put_back_ = false;
};

}  // namespace infuse::io
