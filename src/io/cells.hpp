#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <infuse/rules.hpp>

#include "io/numbers.hpp"
#include "io/times.hpp"

namespace infuse::io {

/// Turns the text of a cell, or of a JSON string, into a field's value.
class CellParser {
 public:
  /// Without a `decimal_mark`, the first number that shows one beyond doubt settles it.
  CellParser(TimeOptions times, std::optional<char> decimal_mark)
      : times_(std::move(times)), mark_(decimal_mark), mark_was_given_(decimal_mark.has_value()) {}

  /// Between semicolons, `1,234` is a decimal.
  void expect_decimal_commas() { commas_likely_ = true; }

  /// A text points into the cell. Throws BadRecord, naming the field.
  Value parse(std::string_view cell, const FieldInfo& field) {
    constexpr std::size_t longest_short = 31;
    if (field.type == Type::text || cell.size() > longest_short) return parse_any(cell, field);
    std::array<char, longest_short + 2 * sizeof(Digits)> padded{};
    cell.copy(padded.data(), cell.size());
    Value value;
    return parse_short(padded.data(), padded.data() + cell.size(), field.type, value) ? value : parse_any(cell, field);
  }

  /// The same, for a cell that is followed by a delimiter or a line end, and then by `Lines::padding`. With no `type`,
  /// the field has no column, and is missing.
  [[gnu::always_inline]] void parse_padded(const char* begin, const char* end, Type type, const FieldInfo& field,
                                           Value& value) {
    if (!parse_short(begin, end, type, value)) value = type == Type{} ? Value{} : parse_any({begin, end}, field);
  }

  [[nodiscard]] Time count_as_time(Value number, const FieldInfo& field) const;

 private:
  [[gnu::always_inline]] bool parse_short(const char* begin, const char* end, Type type, Value& value) const {
    if (type == Type::integer) return parse_short_int(begin, end, value);
    if (type == Type::real) return mark_ == '.' && parse_short_real(begin, end, value);
    return type == Type::time && times_.parse_in_same_minute(begin, end, value);
  }

  Value parse_any(std::string_view cell, const FieldInfo& field) {
    return field.type == Type::text && !field.optional ? Value{cell} : parse_unusual(cell, field);
  }

  Value parse_unusual(std::string_view cell, const FieldInfo& field);
  Value parse_trimmed(std::string_view cell, const FieldInfo& field);
  std::string in_plain_notation(std::string_view number, Type type);

  TimeParser times_;
  std::optional<char> mark_;
  bool mark_was_given_;
  bool commas_likely_ = false;
};

/// Throws BadRecord for this field.
[[noreturn]] void refuse_field(const FieldInfo& field, std::string_view problem);

}  // namespace infuse::io
