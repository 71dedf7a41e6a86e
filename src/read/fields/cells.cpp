#include "read/fields/cells.hpp"

#include <cmath>

#include "read/error.hpp"
#include "read/text.hpp"

#include <infuse/rules.hpp>

namespace infuse::io {
namespace {

std::optional<std::int64_t> parse_int(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point != std::string_view::npos && text.find_first_not_of('0', point + 1) == std::string_view::npos) {
    return parse_all<std::int64_t>(text.substr(0, point));
  }
  if (text.find_first_of("eE") == std::string_view::npos) return parse_all<std::int64_t>(text);
  const std::optional<double> real = parse_all<double>(text);
  if (!real || !(std::abs(*real) <= 0x1p53) || *real != std::trunc(*real)) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<bool> parse_bool(std::string_view cell) {
  if (is_one_of(cell, {"true", "yes", "1", "t", "y", "on", "1.0", "1,0"})) return true;
  if (is_one_of(cell, {"false", "no", "0", "f", "n", "off", "0.0", "0,0"})) return false;
  return std::nullopt;
}

Duration duration_of(std::optional<double> seconds, std::string_view cell) {
  if (const std::optional<Duration> length = seconds ? syntax::duration_of_seconds(*seconds) : std::nullopt)
    return *length;
  throw BadRecord(excerpt(cell) + " is not a duration; write one such as 5min or 1.5h, or a number of seconds");
}

}  // namespace

std::string_view join_cells(std::span<const std::string_view> cells, std::string& room) {
  room.clear();
  for (const std::string_view cell : cells) room.append(room.empty() ? "" : " ").append(trimmed(cell));
  return room;
}

CellParser::CellParser(FieldInfo field, FieldReading reading, DecimalMark& mark, const Notify& notify,
                       TimeParser::LookAhead look_ahead)
    : field_(std::move(field)), reading_(std::move(reading)), short_cut_(choose_short_cut()), mark_(&mark) {
  if (field_.type != Type::time) return;
  const auto notify_of_field = [name = field_.name, notify](const std::string& message) {
    if (notify) notify(fmt::format("note: field '{}': {}", name, message));
  };
  times_.emplace(reading_, notify_of_field, std::move(look_ahead));
}

CellParser::ShortCut CellParser::choose_short_cut() const {
  const bool has_words = !reading_.missing_words.empty();
  if (field_.type == Type::text) return field_.optional || has_words ? ShortCut::none : ShortCut::text;
  if (field_.type == Type::time) return has_words ? ShortCut::none : ShortCut::time;
  if (field_.type == Type::boolean || field_.type == Type::duration || !reading_.missing_numbers.empty())
    return ShortCut::none;
  return field_.type == Type::integer ? ShortCut::integer : ShortCut::real;
}

void CellParser::refuse(std::string_view problem) const {
  throw BadRecord(fmt::format("field '{}': {}", field_.name, problem), field_.name);
}

Value CellParser::parse(std::string_view cell) {
  constexpr std::size_t longest_short = 47;
  if (field_.type == Type::text || cell.size() > longest_short) return parse_any(cell);
  std::array<char, longest_short + 2 * sizeof(Digits)> padded{};
  cell.copy(padded.data(), cell.size());
  Value value;
  return parse_short(padded.data(), padded.data() + cell.size(), value) ? value : parse_any(cell);
}

Value CellParser::parse_joined(std::span<const std::string_view> cells, std::string& room) {
  for (const std::string_view cell : cells) {
    if (says_missing(trimmed(cell))) return parse(trimmed(cell));
  }
  return parse(join_cells(cells, room));
}

bool CellParser::says_missing(std::string_view cell) const {
  if (field_.type == Type::text) {
    // A text is held to the spellings that programs write, since "Nan" and "Na" are also names.
    constexpr std::array<std::string_view, 8> written{"", "NA", "N/A", "NaN", "nan", "null", "NULL", "<NA>"};
    return (field_.optional && std::ranges::count(written, cell) > 0) ||
           std::ranges::count(reading_.missing_words, cell) > 0;
  }
  const auto is_it = [cell](std::string_view word) { return same_ignoring_case(cell, trimmed(word)); };
  if (std::ranges::any_of(reading_.missing_words, is_it)) return true;
  return (cell.empty() || !is_digit(cell.front())) &&
         is_one_of(cell,
                   {"", "NA", "N/A", "#N/A", "NaN", "NaT", "null", "None", "<NA>", "\\N", "unavailable", "unknown"});
}

bool CellParser::could_read(std::string_view cell) {
  cell = trimmed(cell);
  if (field_.type == Type::text) return true;
  if (field_.type == Type::time) return times_->could_read(cell);
  if (field_.type == Type::boolean) return parse_bool(cell).has_value();
  if (field_.type == Type::duration && syntax::parse_duration(cell)) return true;
  return std::ranges::any_of(std::array{'.', ','}, [&](char given) {
    try {
      DecimalMark mark{given, nullptr};
      parse_number(cell, mark);
      return true;
    } catch (const BadRecord&) {
      return false;
    }
  });
}

Value CellParser::missing_value(std::string_view cell) const {
  if (field_.optional) return {};
  throw BadRecord(fmt::format("the value is missing{}, and the field is not marked '?'",
                              cell.empty() ? "" : " (" + excerpt(cell) + ")"));
}

Value CellParser::unless_it_stands_for_missing(Value value) const {
  if (!reading_.means_missing(value)) return value;
  return missing_value(value.type() == Type::text ? value.get<std::string>() : to_string(value));
}

Value CellParser::parse_unusual(std::string_view cell) try {
  if (field_.type == Type::text) return says_missing(cell) ? missing_value(cell) : Value{cell};
  if (field_.type == Type::integer) {
    if (const std::optional<std::int64_t> whole = parse_all<std::int64_t>(cell))
      return unless_it_stands_for_missing(*whole);
  } else if (field_.type == Type::real && mark_->is_point()) {
    if (const std::optional<double> real = parse_all<double>(cell); real && std::isfinite(*real))
      return unless_it_stands_for_missing(*real);
  }
  return parse_trimmed(trimmed(cell));
} catch (const BadRecord& fault) {
  refuse(fault.what());
}

Value CellParser::convert(Value value) {
  if (value.missing()) return value;
  if (value.type() == Type::text && field_.type != Type::text) return parse(value.get<std::string_view>());
  try {
    value = unless_it_stands_for_missing(value);
    if (value.type() != Type::integer && value.type() != Type::real) return value;
    if (field_.type == Type::time) return times_->from_number(value);
    if (field_.type == Type::duration) return duration_of(value.get<double>(), to_string(value));
    if (field_.type != Type::boolean) return value;
    if (const auto number = value.get<double>(); number == 0 || number == 1) return number == 1;
    throw BadRecord(excerpt(to_string(value)) + " is not true or false");
  } catch (const BadRecord& fault) {
    refuse(fault.what());
  }
}

Value CellParser::convert_local(Time as_written) try {
  // The checker refuses such a time, and a zone's offset could make it overflow.
  if (std::chrono::abs(std::chrono::floor<std::chrono::years>(as_written.time_since_epoch())).count() > 10'000)
    return as_written;
  return times_->from_local(as_written);
} catch (const BadRecord& fault) {
  refuse(fault.what());
}

Value CellParser::parse_trimmed(std::string_view cell) {
  if (says_missing(cell)) return missing_value(cell);
  if (field_.type == Type::integer || field_.type == Type::real)
    return unless_it_stands_for_missing(parse_number(cell, *mark_));
  if (!reading_.missing_numbers.empty() && reading_.means_missing(parse_all<double>(cell))) return missing_value(cell);
  if (field_.type == Type::time) return times_->parse(cell);
  if (field_.type == Type::duration) return parse_duration(cell);
  if (const std::optional<bool> truth = parse_bool(cell)) return *truth;
  throw BadRecord(excerpt(cell) + " is not true or false");
}

Value CellParser::parse_duration(std::string_view cell) {
  if (const std::optional<Duration> length = syntax::parse_duration(cell)) return *length;
  return duration_of(parse_all<double>(mark_->in_plain_notation(cell, Type::real)), cell);
}

Value CellParser::parse_number(std::string_view cell, DecimalMark& mark) const {
  const std::string number = mark.in_plain_notation(cell, field_.type);
  const std::optional<double> real = parse_all<double>(number);
  if (field_.type == Type::integer) {
    if (const std::optional<std::int64_t> whole = parse_int(number)) return *whole;
    if (reading_.means_missing(real)) return real;
  } else if (real && std::isfinite(*real)) {
    return *real;
  }
  const bool is_word = std::ranges::none_of(cell, is_digit);
  throw BadRecord(fmt::format(
      "{} is not a {}{}", excerpt(cell), field_.type == Type::integer ? "64-bit int" : "finite number",
      is_word && field_.optional ? "; if it means no value, say so with --missing or in the rule file" : ""));
}

}  // namespace infuse::io
