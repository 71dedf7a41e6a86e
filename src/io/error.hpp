#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <infuse/detail/text.hpp>
#include <infuse/read.hpp>

namespace infuse::io {

/// `FILE:LINE: message`, safe for a terminal. Line 0 is the whole file.
inline std::string located(std::string_view file, std::uint64_t line, std::string_view message) {
  return detail::printable(line == 0 ? fmt::format("{}: {}", file, message)
                                     : fmt::format("{}:{}: {}", file, line, message));
}

/// The start of some text from a file, for a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::int64_t shown = 40;
  const std::string_view start = detail::slice(text, 0, shown);
  return fmt::format("'{}{}'", start, start.size() < text.size() ? "..." : "");
}

/// A file cannot be read any further.
class InputError : public ReadError {
 public:
  InputError(std::string_view file, std::uint64_t line, std::string_view message)
      : ReadError(located(file, line, message)) {}
};

/// One record is bad, and the reading goes on.
class BadRecord : public std::runtime_error {
 public:
  /// Records with one `cause`, such as a field's name, are counted together when there are many.
  BadRecord(std::string cause, const std::string& message) : std::runtime_error(message), cause_(std::move(cause)) {}
  [[nodiscard]] const std::string& cause() const { return cause_; }

  /// Empty unless one field is at fault.
  [[nodiscard]] std::string field() const {
    return std::string_view{what()}.find("field '" + cause_ + "':") != std::string_view::npos ? cause_ : "";
  }

 private:
  std::string cause_;
};

}  // namespace infuse::io
