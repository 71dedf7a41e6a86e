#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "read/bytes/text_source.hpp"

namespace infuse::io {

/// A stream's lines as UTF-8, whether they end in LF, CRLF or CR. It waits for nothing past the line that it is asked
/// for, so a live stream's last line is not held up.
class Lines {
 public:
  /// How far a preview sees. It throws EndOfPreview where that ends before the input does.
  enum class Reach : std::uint8_t {
    waiting,  ///< It waits for input as the reading itself would, and sees about as much as a line may have.
    at_hand,  ///< It sees as much, but does not wait long for a pipe.
    all,      ///< It sees all of a regular file, and otherwise what is at hand.
  };

  /// The encoding may be empty.
  Lines(Origin origin, std::string encoding);

  /// The lines that come next, to be read without taking them from this. It moves no text of this, and may be used
  /// until more is read from this.
  [[nodiscard]] std::unique_ptr<Lines> preview(Reach reach) const;

  /// For a preview that has been waiting.
  void stop_waiting() { *waits_ = false; }

  /// Without its line end, and valid until more is read. Throws InputError for a line past the limit.
  std::optional<std::string_view> next();

  /// Why that line is not text, if it is not.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  /// Passes over blank lines, and shows the next; of a long one, its start. It waits for no more than `enough` bytes of
  /// it. It is empty at the end.
  std::string_view peek(std::size_t enough = max_peeked_bytes);
  static constexpr std::size_t max_peeked_bytes = std::size_t{64} << 10;

  /// What is at hand from the start of the next line on.
  [[nodiscard]] std::string_view ahead() const { return std::string_view{buffer_}.substr(next_start()); }

  /// Adds to `ahead()`. False at the end.
  bool read_more();

  /// As `next`, for so much of `ahead()`, whatever line ends it holds. `number()` counts those.
  std::string_view take(std::size_t bytes);

  /// So many bytes past the end of `unread()` can be read, and mean nothing.
  static constexpr std::size_t padding = 64;

  /// The part of `ahead()` that is known to be UTF-8, for a caller that finds the line's end itself.
  [[nodiscard]] std::string_view unread() const {
    return ahead().substr(0, valid_until_ - std::min(valid_until_, next_start()));
  }

  /// Passes over the lines of `unread()` up to the one that this byte ends.
  void skip_through(const char* line_end, std::size_t lines) {
    start_ = static_cast<std::size_t>(line_end + 1 - buffer_.data());
    last_end_ = *line_end;
    number_ += lines;
  }

  [[nodiscard]] const std::string& name() const { return source_->origin().name; }
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] Decoder& decoder() const { return source_->decoder(); }

  /// What ended the line before this one.
  [[nodiscard]] std::string_view previous_end() const { return previous_end_; }

  /// Line 0 is the whole file.
  void notify(std::uint64_t line, std::string_view message) const;

 private:
  [[nodiscard]] std::size_t next_start() const {
    return start_ + (last_end_ == '\r' && buffer_[start_] == '\n' ? 1 : 0);
  }
  Lines(std::shared_ptr<TextSource> source, ReadBytes read);

  void note_more();
  void tell_of_guess();
  std::size_t line_end();
  std::size_t find(char byte, std::size_t& cached) const;
  std::string_view checked(std::size_t bytes);

  std::shared_ptr<TextSource> source_;
  ReadBytes read_;
  std::shared_ptr<bool> waits_;  // Only a preview has it.
  bool has_told_of_guess_ = false;

  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t next_feed_ = 0;  // where the searches for each line end have got to
  std::size_t next_return_ = 0;
  std::size_t valid_until_ = 0;  // Up to here the buffer is known to be sound.
  std::size_t last_read_ = max_line_bytes;
  bool ended_ = false;
  std::string fault_;

  std::string_view previous_end_;
  char last_end_ = '\n';
  std::uint64_t number_ = 0;
};

}  // namespace infuse::io
