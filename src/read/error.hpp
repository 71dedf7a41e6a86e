#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <infuse/read.hpp>

#include "syntax/text.hpp"

namespace infuse::io {

/// `FILE:LINE: message`, safe for a terminal. Line 0 is the whole file.
inline std::string located(std::string_view file, std::uint64_t line, std::string_view message) {
  return syntax::printable(line == 0 ? fmt::format("{}: {}", file, message)
                                     : fmt::format("{}:{}: {}", file, line, message));
}

/// The start of some text from a file, for a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::int64_t shown = 40;
  const std::string_view start = syntax::slice(text, 0, shown);
  return fmt::format("'{}{}'", start, start.size() < text.size() ? "..." : "");
}

/// A file cannot be read any further.
class InputError : public ReadError {
 public:
  InputError(std::string_view file, std::uint64_t line, std::string_view message)
      : ReadError(located(file, line, message)) {}
  InputError(const InputError& error, const char* advice) : ReadError(error.what() + std::string{advice}) {}
};

/// A line or a record is past the limit on their length.
class TooLong : public InputError {
 public:
  using InputError::InputError;
};

/// One record is bad, or one of its values, and the reading goes on.
class BadRecord : public std::runtime_error {
 public:
  explicit BadRecord(const std::string& message, std::string field = {})
      : std::runtime_error(message), field_(std::move(field)) {}

  /// It is empty unless one field is at fault.
  [[nodiscard]] const std::string& field() const { return field_; }

 private:
  std::string field_;
};

}  // namespace infuse::io
