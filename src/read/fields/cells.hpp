#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <infuse/rules.hpp>

#include "read/fields/decimal_mark.hpp"
#include "read/time/times.hpp"

namespace infuse::io {

/// Turns the text of one field's cells, or of its JSON strings, into values. What it cannot read throws BadRecord,
/// which names the field.
class CellParser {
 public:
  /// The decimal mark is that of the whole file, and must outlive it. Either function may be empty.
  CellParser(FieldInfo field, FieldReading reading, DecimalMark& mark, const Notify& notify = nullptr,
             TimeParser::LookAhead look_ahead = nullptr);

  /// A text points into the cell.
  Value parse(std::string_view cell);

  /// The cells, with a space between them. It is missing if any of them is. A text points into `room`.
  Value parse_joined(std::span<const std::string_view> cells, std::string& room);

  /// For a value that has a type of its own, as one of JSON or of Arrow has. The checker converts between ints and
  /// reals.
  Value convert(Value value);

  /// For a time that has no zone of its own, given as if it were in UTC.
  Value convert_local(Time as_written);

  /// As `parse`, for a cell that is followed by a delimiter or a line end, and then by `Lines::padding`.
  [[gnu::always_inline]] void parse_padded(const char* begin, const char* end, Value& value) {
    if (!parse_short(begin, end, value)) value = parse_any({begin, end});
  }

  /// No text that is missing unless the field says so is longer than this.
  static constexpr std::size_t longest_missing_text = 4;

  [[nodiscard]] bool says_missing(std::string_view cell) const;

  /// Whether the cell is a value in some reading. Unlike `parse`, it settles nothing.
  bool could_read(std::string_view cell);

  [[nodiscard]] const FieldInfo& field() const { return field_; }
  [[nodiscard]] const FieldReading& reading() const { return reading_; }

  /// The field must be a time.
  [[nodiscard]] TimeParser& times() { return *times_; }

  /// Throws BadRecord for this field.
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  enum class ShortCut : std::uint8_t { none, integer, real, time, text };

  [[gnu::always_inline]] bool parse_short(const char* begin, const char* end, Value& value) const {
    if (short_cut_ == ShortCut::integer) return parse_short_int(begin, end, value);
    if (short_cut_ == ShortCut::real) return mark_->is_point() && parse_short_real(begin, end, value);
    if (short_cut_ != ShortCut::time) return false;
    if (Time time; times_->known_days().parse({begin, end}, time)) {
      value = time;
      return true;
    }
    return times_->parse_in_same_minute(begin, end, value);
  }

  Value parse_any(std::string_view cell) { return short_cut_ == ShortCut::text ? Value{cell} : parse_unusual(cell); }

  [[nodiscard]] ShortCut choose_short_cut() const;
  Value parse_unusual(std::string_view cell);
  Value parse_trimmed(std::string_view cell);
  Value parse_duration(std::string_view cell);
  Value parse_number(std::string_view cell, DecimalMark& mark) const;
  [[nodiscard]] Value unless_it_stands_for_missing(Value value) const;
  [[nodiscard]] Value missing_value(std::string_view cell) const;

  FieldInfo field_;
  FieldReading reading_;
  ShortCut short_cut_;
  DecimalMark* mark_;
  std::optional<TimeParser> times_;
};

/// Puts a space between the cells, in `room`.
std::string_view join_cells(std::span<const std::string_view> cells, std::string& room);

}  // namespace infuse::io
