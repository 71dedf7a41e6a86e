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
    if (field.type == Type::text && !field.optional) return cell;
    return parse_any(cell, field);
  }

  /// The same, and quicker, for a cell that is followed by a delimiter or a line end, and then by `Lines::padding`.
  [[gnu::always_inline]] void parse_padded(const char* begin, const char* end, const FieldInfo& field, Value& value) {
    const bool parsed = field.type == Type::integer ? parse_short_int(begin, end, value)
                        : field.type == Type::real
                            ? mark_ == '.' && parse_short_real(begin, end, value)
                            : field.type == Type::time && times_.parse_in_same_minute(begin, end, value);
    if (!parsed) value = parse({begin, end}, field);
  }

  [[nodiscard]] Time count_as_time(Value number, const FieldInfo& field) const;

 private:
  Value parse_any(std::string_view cell, const FieldInfo& field);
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
