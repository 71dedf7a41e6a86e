#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <infuse/read.hpp>

#include "io/numbers.hpp"
#include "io/times.hpp"

namespace infuse::io {

/// Turns the text of a cell, or of a JSON string, into a field's value.
class CellParser {
 public:
  /// What is needed to read one field's cells quickly.
  struct Shortcut {
    const FieldInfo* field;
    Type type;  ///< A text's, where there is no short cut.
    const TimeParser* times;
  };

  /// Without a decimal mark in the options, the first number that shows one beyond doubt settles it.
  CellParser(const ReadOptions& options, Notify notify);

  /// Between semicolons, `1,234` is a decimal.
  void expect_decimal_commas() { commas_likely_ = true; }

  /// A text points into the cell. Throws BadRecord, naming the field.
  Value parse(std::string_view cell, const FieldInfo& field);

  /// The cells, with a space between them. It is missing if any of them is. A text points into `room`.
  Value parse_joined(std::span<const std::string_view> cells, const FieldInfo& field, std::string& room);

  /// A JSON number, for any field but a text or a bool.
  Value from_number(Value number, const FieldInfo& field);

  [[nodiscard]] Shortcut shortcut_for(const FieldInfo& field);

  /// As `parse`, for a cell that is followed by a delimiter or a line end, and then by `Lines::padding`.
  [[gnu::always_inline]] void parse_padded(const char* begin, const char* end, const Shortcut& way, Value& value) {
    if (!parse_short(begin, end, way, value))
      value = way.type == Type{} ? Value{} : parse_any({begin, end}, *way.field);
  }

  [[nodiscard]] bool says_missing(std::string_view cell, const FieldInfo& field) const;

  /// Whether a cell has been refused since the last call, only because the decimal mark is not settled.
  bool take_doubt() { return std::exchange(is_in_doubt_, false); }

  /// Lets a number from elsewhere in the file settle it. True once it is settled.
  bool learn_from(std::string_view number);

 private:
  [[gnu::always_inline]] bool parse_short(const char* begin, const char* end, const Shortcut& way, Value& value) const {
    if (way.type == Type::integer) return parse_short_int(begin, end, value);
    if (way.type == Type::real) return mark_ == '.' && parse_short_real(begin, end, value);
    return way.type == Type::time && way.times->parse_in_same_minute(begin, end, value);
  }

  Value parse_any(std::string_view cell, const FieldInfo& field) {
    return field.type == Type::text && !field.optional ? Value{cell} : parse_unusual(cell, field);
  }

  Value parse_unusual(std::string_view cell, const FieldInfo& field);
  Value parse_trimmed(std::string_view cell, const FieldInfo& field);
  [[nodiscard]] Value unless_sentinel(Value number, const FieldInfo& field) const;
  std::string in_plain_notation(std::string_view number, Type type);
  TimeParser& times_of(const FieldInfo& field);

  ReadOptions options_;
  Notify notify_;
  std::vector<double> sentinels_;                         // the words for missing that are numbers
  std::map<std::string, TimeParser, std::less<>> times_;  // by field
  std::optional<char> mark_;
  bool commas_likely_ = false;
  bool is_in_doubt_ = false;
};

/// Throws BadRecord for this field.
[[noreturn]] void refuse_field(const FieldInfo& field, std::string_view problem);

}  // namespace infuse::io
