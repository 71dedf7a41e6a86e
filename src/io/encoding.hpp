// A file has one encoding. ICU chooses it, unless it is given, and iconv converts it.
#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

namespace infuse::io {

class Converter {
 public:
  /// Throws UsageError if the system lacks one of them.
  Converter(const std::string& from, const std::string& to);
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Appends to `to`, with `mark` for each `unit` of bytes that mean nothing. Unless it `is_all`, a character may be
  /// cut, and is then left for the next call. Returns how much it took.
  std::size_t convert(std::string_view from, std::string& to, bool is_all, std::size_t unit, std::string_view mark);

 private:
  iconv_t handle_;
};

/// In converted text, it keeps a line that did not decode from being taken for UTF-8.
constexpr std::string_view not_utf8 = "\xFF";

/// From UTF-8, or as it is for no encoding.
std::string encode(std::string text, const std::string& encoding);

/// UTF-16 or UTF-32, which must be converted before line ends can be found.
struct WideEncoding {
  static constexpr std::size_t sample_bytes = 32;

  /// Nothing for any other. `given` may be empty.
  static std::optional<WideEncoding> of(std::string_view start, const std::string& given);

  std::string name;
  std::size_t unit;
};

/// Any other encoding, line by line. ASCII is the same in all that it would choose, so the choice waits for more.
class Charset {
 public:
  static constexpr std::size_t sample_bytes = std::size_t{64} << 10;

  void set(const std::string& name);

  /// Empty until it is set or chosen.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Whether such text needs no `decode`.
  [[nodiscard]] bool leaves_as_is(std::string_view bytes) const;

  /// By text that is not ASCII. Returns a note, unless it is UTF-8.
  std::optional<std::string> choose(std::string_view sample);

  /// Valid until the next call. If `fault` is then not empty, the bytes are as they were.
  std::string_view decode(std::string_view bytes, std::string& fault);

 private:
  std::string name_;
  std::optional<Converter> converter_;
  bool was_chosen_ = false;
  std::string converted_;
};

bool is_utf8(std::string_view text);

}  // namespace infuse::io
