#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "io/encoding.hpp"
#include "io/origin.hpp"

namespace infuse::io {

/// The limit on a line, and on a record that spans lines.
constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

/// A stream's lines as UTF-8, whether they end in LF, CRLF or CR. It waits for nothing past the line that it is asked
/// for, so a live stream's last line is not held up.
class Lines {
 public:
  /// The encoding may be empty.
  Lines(Origin origin, std::string encoding);

  /// Without its line end, and valid until more is read. Throws InputError for a line past the limit.
  std::optional<std::string_view> next();

  /// Why that line is not text, if it is not.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  /// Passes over blank lines, and shows the next as it is in the file; of a long one, its start. Empty at the end.
  std::string_view peek();

  /// What is at hand from the start of the next line on, as it is in the file.
  [[nodiscard]] std::string_view ahead() const { return std::string_view{buffer_}.substr(next_start()); }

  /// Likewise, but just so much of a finished file, if it has that.
  std::string_view ahead(std::size_t bytes);

  /// Adds to `ahead()`. False at the end.
  bool read_more();

  /// Whether `ahead()` is all that is left.
  [[nodiscard]] bool has_ended() const { return ended_; }

  /// As `next`, for so much of `ahead()`, whatever line ends it holds. `number()` counts those.
  std::string_view take(std::size_t bytes);

  /// So many bytes past the end of `unread()` can be read, and mean nothing.
  static constexpr std::size_t padding = 64;

  /// The part of `ahead()` that is known to need no decoding, for a caller that finds the line's end itself.
  [[nodiscard]] std::string_view unread() const {
    return ahead().substr(0, valid_until_ - std::min(valid_until_, next_start()));
  }

  /// Passes over the lines of `unread()` up to the one that this byte ends.
  void skip_through(const char* line_end, std::size_t lines) {
    start_ = static_cast<std::size_t>(line_end + 1 - buffer_.data());
    last_end_ = *line_end;
    number_ += lines;
  }

  [[nodiscard]] const std::string& name() const { return origin_.name; }
  [[nodiscard]] std::uint64_t number() const { return number_; }

  /// Empty unless it is UTF-16 or UTF-32.
  [[nodiscard]] std::string wide_encoding() const { return wide_ ? wide_->name : ""; }
  [[nodiscard]] const std::string& charset() const { return charset_.name(); }
  [[nodiscard]] bool has_byte_order_mark() const { return marked_; }

  /// What ended the line before this one.
  [[nodiscard]] std::string_view previous_end() const { return previous_end_; }

  /// Line 0 is the whole file.
  void notify(std::uint64_t line, std::string_view message) const;

 private:
  [[nodiscard]] std::size_t next_start() const {
    return start_ + (last_end_ == '\r' && buffer_[start_] == '\n' ? 1 : 0);
  }
  void start();
  bool read_into(std::string& bytes);
  void read_wide();
  void note_more(std::size_t from);
  std::size_t line_end();
  std::size_t find(char byte, std::size_t& cached) const;
  std::string_view decoded(std::size_t bytes);

  Origin origin_;
  std::string given_encoding_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t next_feed_ = 0;  // where the searches for each line end have got to
  std::size_t next_return_ = 0;
  std::size_t valid_until_ = 0;  // it needs no decoding
  std::size_t last_read_ = max_line_bytes;
  bool has_started_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;  // of a read ahead, for when the reading gets there

  bool marked_ = false;
  std::optional<WideEncoding> wide_;
  std::optional<Converter> from_wide_;
  std::string undecoded_;
  Charset charset_;
  std::string fault_;

  std::string_view previous_end_;
  char last_end_ = '\n';
  std::uint64_t number_ = 0;
};

}  // namespace infuse::io
