#pragma once

#include <optional>
#include <string_view>

#include "io/lines.hpp"

namespace infuse::io {

/// Cuts JSON into the values that are records, so that only one is in memory at a time. They are a file's lines; or, if
/// it starts as an array or as an indented object does, each value of its arrays and each other value.
class JsonItems {
 public:
  explicit JsonItems(Lines& lines) : lines_(lines) {}

  /// Valid until the next call. Throws InputError if an array is broken, or an item is past the limit.
  std::optional<std::string_view> next();

  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] bool are_lines() const { return are_lines_.value_or(true); }

 private:
  std::optional<char> next_token();
  std::string_view take_value();
  [[noreturn]] void fail(std::string_view message) const;

  Lines& lines_;
  std::optional<bool> are_lines_;
  bool is_in_array_ = false;
  bool follows_item_ = false;
  std::uint64_t line_ = 0;
};

/// What simdjson refuses, spelt so that it does not: Python's NaN as null, and as strings an Infinity, a number past 64
/// bits and half a surrogate pair.
std::string within_parsers_reach(std::string_view json);

}  // namespace infuse::io
