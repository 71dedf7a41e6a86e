#pragma once

#include <exception>
#include <string>

#include "read/bytes/encoding.hpp"

namespace infuse::io {

/// The limit on a line, and on a record that spans lines.
constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

/// Thrown by a look ahead that can see no further, though the input may go on.
struct EndOfPreview {};

/// An origin's text, unpacked and decoded. What lies ahead can be seen without taking it.
class TextSource {
 public:
  /// The encoding may be empty.
  TextSource(Origin origin, std::string encoding);
  TextSource(const TextSource&) = delete;
  TextSource& operator=(const TextSource&) = delete;

  /// Fills some of the buffer, and returns how much. 0 is the end. Throws InputError.
  std::size_t read(std::span<char> buffer);

  /// As `read`, from so far past what `read` has given, but it keeps the text for that. It throws EndOfPreview at the
  /// limit of what it keeps. Unless it `waits`, it also does so once a pipe has been quiet for two seconds in all, or a
  /// live one has nothing at hand.
  std::size_t look_ahead(std::size_t offset, std::span<char> buffer, bool waits);

  /// For a regular file, it reads on from where `read` is, to the very end, and keeps nothing. Otherwise it is empty.
  [[nodiscard]] ReadBytes second_reader() const;

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] Decoder& decoder() { return decoder_; }

 private:
  /// What a look ahead has seen, and `read` has not yet given.
  [[nodiscard]] std::string_view kept() const { return std::string_view{kept_}.substr(kept_start_); }

  [[nodiscard]] Origin unpacked_origin();
  std::size_t read_origin(std::span<char> buffer);
  std::size_t decode(std::span<char> buffer);

  Origin origin_;
  Decoder decoder_;
  std::uint64_t given_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;  // What a look ahead has met is thrown again when the reading gets there.

  std::string kept_;
  std::size_t kept_start_ = 0;
  bool may_wait_ = true;
  Duration patience_left_;
};

}  // namespace infuse::io
