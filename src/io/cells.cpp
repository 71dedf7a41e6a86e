#include "io/cells.hpp"

#include <charconv>
#include <cmath>

#include "io/error.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

template <typename Number>
std::optional<Number> parse_all(std::string_view text) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && stop == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

bool says_missing(std::string_view cell, Type type) {
  // A text is held to the spellings that programs write, since "Nan" and "Na" are also names.
  constexpr std::array<std::string_view, 8> written{"", "NA", "N/A", "NaN", "nan", "null", "NULL", "<NA>"};
  if (type == Type::text) return std::ranges::count(written, cell) > 0;
  return is_one_of(cell, {"", "NA", "N/A", "#N/A", "NaN", "NaT", "null", "None", "<NA>", "\\N"});
}

/// Whether it is digits in threes, like `1,234,567`.
bool is_grouped(std::string_view digits, char separator) {
  if (digits.starts_with('-')) digits.remove_prefix(1);
  if (digits.size() < 5 || digits.size() % 4 == 0 || digits.front() == '0') return false;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if ((digits.size() - at) % 4 == 0 ? digits[at] != separator : !is_digit(digits[at])) return false;
  }
  return true;
}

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

}  // namespace

void refuse_field(const FieldInfo& field, std::string_view problem) {
  throw BadRecord(field.name, fmt::format("field '{}': {}", field.name, problem));
}

Value CellParser::parse_unusual(std::string_view cell, const FieldInfo& field) {
  if (field.type == Type::text) return says_missing(cell, field.type) ? Value{} : Value{cell};
  if (field.type == Type::integer) {
    if (const std::optional<std::int64_t> whole = parse_all<std::int64_t>(cell)) return *whole;
  } else if (field.type == Type::real && mark_ == '.') {
    if (const std::optional<double> real = parse_all<double>(cell); real && std::isfinite(*real)) return *real;
  }
  try {
    return parse_trimmed(trimmed(cell), field);
  } catch (const BadRecord& fault) {
    refuse_field(field, fault.what());
  }
}

Time CellParser::count_as_time(Value number, const FieldInfo& field) const {
  try {
    return number.type() == Type::real ? times_.from_count(number.get<double>())
                                       : times_.from_count(number.get<std::int64_t>());
  } catch (const BadRecord& fault) {
    refuse_field(field, fault.what());
  }
}

Value CellParser::parse_trimmed(std::string_view cell, const FieldInfo& field) {
  if ((cell.empty() || !is_digit(cell.front())) && says_missing(cell, field.type)) {
    if (field.optional) return {};
    throw BadRecord("", fmt::format("the value is missing{}, and the field is not marked '?'",
                                    cell.empty() ? "" : " (" + excerpt(cell) + ")"));
  }
  if (field.type == Type::time) return times_.parse(cell);
  if (field.type == Type::boolean) {
    if (is_one_of(cell, {"true", "yes", "1", "t", "y", "on", "1.0", "1,0"})) return true;
    if (is_one_of(cell, {"false", "no", "0", "f", "n", "off", "0.0", "0,0"})) return false;
    throw BadRecord("", excerpt(cell) + " is not true or false");
  }
  const std::string number = in_plain_notation(cell, field.type);
  if (field.type == Type::integer) {
    if (const std::optional<std::int64_t> whole = parse_int(number)) return *whole;
    throw BadRecord("", excerpt(cell) + " is not a 64-bit int");
  }
  if (const std::optional<double> real = parse_all<double>(number); real && std::isfinite(*real)) return *real;
  throw BadRecord("", excerpt(cell) + " is not a finite number");
}

/// With a point for its decimal mark, and no plus sign or thousands separators.
std::string CellParser::in_plain_notation(std::string_view number, Type type) {
  if (number.size() > 1 && number.front() == '+' && is_digit(number[1])) number.remove_prefix(1);
  std::string plain{number};
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return plain;
  const char mark = number[last], other = mark == '.' ? ',' : '.';

  if (is_grouped(number, mark)) {
    const bool several = number.find(mark) != last;
    if (several || (mark_was_given_ && mark_ == other)) {
      std::erase(plain, mark);
      return plain;
    }
    const bool unlikely = mark == ',' ? !commas_likely_ || type == Type::integer : commas_likely_;
    if (mark_ ? mark_ == other : unlikely) {
      throw BadRecord(
          "", fmt::format("the '{}' in {} may mark decimals or thousands; say which is decimal with --decimal", mark,
                          excerpt(number)));
    }
  } else if (mark_was_given_ && mark_ == other) {
    throw BadRecord("", fmt::format("{} has a '{}', but --decimal is '{}'", excerpt(number), mark, other));
  }
  plain[last] = '_';
  if (is_grouped(number.substr(0, last), other)) std::erase(plain, other);
  plain[plain.rfind('_')] = '.';
  if (!mark_ && !is_grouped(number, mark) && parse_all<double>(plain)) mark_ = mark;
  return plain;
}

}  // namespace infuse::io
