#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "read/bytes/lines.hpp"

namespace infuse::io {

/// Cuts JSON into the values that are records, so that only one is in memory at a time. They are a file's lines; or, if
/// it is a series of documents, what the path leads to in each: the items of an array, or an object.
class JsonItems {
 public:
  /// The path is that of `--records`, and may be empty.
  JsonItems(Lines& lines, std::string_view path);

  /// It goes on from where the other is, on a preview of its lines.
  JsonItems(const JsonItems& other, Lines& preview) : JsonItems(other) { lines_ = &preview; }

  /// Valid until the next call. Throws InputError if a document is broken, or an item is past the limit; and BadRecord
  /// for a document that has nothing at the path.
  std::optional<std::string_view> next();

  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] bool are_lines() const { return are_lines_.value_or(true); }

 private:
  /// An array or an object on the way to the records.
  struct Level {
    char closer;
    std::size_t path_taken;  ///< So much of the path has led here. If that is all, its items are the records.
    std::size_t items = 0;
  };

  JsonItems(const JsonItems&) = default;

  [[nodiscard]] bool starts_document();
  std::optional<std::string_view> enter(std::size_t path_taken);
  std::optional<std::string_view> take_item();
  std::string take_key();
  char require_token();
  std::optional<char> next_token();
  std::string_view take_value(bool keeps);
  [[noreturn]] void fail(std::string_view message) const;

  Lines* lines_;
  std::string given_path_;
  std::string path_;  // Each of its steps starts with a dot.
  std::optional<bool> are_lines_;
  std::vector<Level> levels_;
  std::optional<std::uint64_t>
      fruitless_document_;  // It is the first line of the present one, until the path is found.
  std::uint64_t line_ = 0;
};

/// What simdjson refuses, spelt so that it does not: Python's NaN as null, and as strings an Infinity, a number past 64
/// bits and half a surrogate pair.
std::string within_parsers_reach(std::string_view json);

}  // namespace infuse::io
