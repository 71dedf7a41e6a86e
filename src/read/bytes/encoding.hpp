// Turns a file's bytes into UTF-8, before anything looks for its lines or its records.
#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

#include "read/bytes/origin.hpp"

namespace infuse::io {

class Converter {
 public:
  /// Throws UsageError if the system lacks one of the encodings.
  Converter(const std::string& from, const std::string& to);
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Appends to `to`, and returns how much it took. It stops before bytes that mean nothing, and before a character
  /// that is cut short. `is_cut_short` then says which it was.
  std::size_t convert(std::string_view from, std::string& to, bool& is_cut_short);

  /// Appends what the converter still holds at the end of a text.
  void finish(std::string& to);

 private:
  iconv_t handle_;
};

/// From UTF-8, or as it is for no encoding.
std::string encode(std::string text, const std::string& encoding);

bool is_utf8(std::string_view text);

/// Reads bytes as UTF-8. Those that mean nothing in their encoding come out as bytes that are no UTF-8 either, so only
/// their own row is refused.
///
/// The encoding is the given one, or the Unicode that ICU sees at the start. Otherwise ASCII is passed on, and the
/// first text beyond it decides between UTF-8 and Windows-1252.
class Decoder {
 public:
  /// The encoding may be empty. It takes the origin's `read` and `tee`.
  Decoder(const Origin& origin, std::string encoding);

  /// Fills some of the buffer, and returns how much. 0 is the end.
  std::size_t read(std::span<char> buffer);

  /// Rules Windows-1252 out.
  void expect_utf8() { may_guess_ = false; }
  [[nodiscard]] bool expects_utf8() const { return !may_guess_; }

  /// It is empty while all is ASCII.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] const std::string& given_encoding() const { return given_; }
  [[nodiscard]] bool has_guessed() const { return guessed_bytes_.has_value(); }

  /// Whether this text, which it has given, was UTF-8 in a file that it took for Windows-1252, and so came out garbled.
  [[nodiscard]] bool has_garbled(std::string_view text);

  [[nodiscard]] bool has_byte_order_mark() const { return has_mark_; }

  /// Unlike UTF-16 and EBCDIC, whose bytes cannot be cut into lines as they are.
  [[nodiscard]] bool has_ascii_line_ends() const { return line_feed_ == "\n"; }

 private:
  void start();
  void guess();
  void use(std::string encoding);
  bool read_more();
  std::size_t read_as_is(std::span<char> buffer);
  void convert_some();

  ReadBytes read_;
  Tee tee_;
  bool is_finished_;
  std::string given_;
  bool may_guess_;

  std::string encoding_;
  std::string line_feed_ = "\n";
  std::optional<Converter> converter_;
  std::optional<Converter> guessed_bytes_;  // After a guess, it gives a text's bytes back.
  bool has_started_ = false;
  bool has_ended_ = false;
  bool has_mark_ = false;
  std::string bytes_;  // These were read, and not yet converted or passed on.
  std::string text_;   // This was converted, and not yet passed on.
};

}  // namespace infuse::io
