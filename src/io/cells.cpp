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

Value missing_value(std::string_view cell, const FieldInfo& field) {
  if (field.optional) return {};
  throw BadRecord("", fmt::format("the value is missing{}, and the field is not marked '?'",
                                  cell.empty() ? "" : " (" + excerpt(cell) + ")"));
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

CellParser::CellParser(const ReadOptions& options, Notify notify)
    : options_(options), notify_(std::move(notify)), mark_(options.decimal_mark) {
  for (const std::string& word : options.missing) {
    std::string plain{trimmed(word)};
    std::ranges::replace(plain, ',', '.');
    if (const std::optional<double> number = parse_all<double>(plain)) sentinels_.push_back(*number);
  }
}

TimeParser& CellParser::times_of(const FieldInfo& field) {
  if (const auto known = times_.find(field.name); known != times_.end()) return known->second;
  const auto notify = [name = field.name, notify = notify_](const std::string& message) {
    notify(fmt::format("note: field '{}': {}", name, message));
  };
  return times_.try_emplace(field.name, options_, notify).first->second;
}

CellParser::Shortcut CellParser::shortcut_for(const FieldInfo& field) {
  if (field.type != Type::time) return {&field, sentinels_.empty() ? field.type : Type::text, nullptr};
  return {&field, field.optional && !options_.missing.empty() ? Type::text : field.type, &times_of(field)};
}

Value CellParser::parse(std::string_view cell, const FieldInfo& field) {
  constexpr std::size_t longest_short = 47;
  if (field.type == Type::text || cell.size() > longest_short) return parse_any(cell, field);
  std::array<char, longest_short + 2 * sizeof(Digits)> padded{};
  cell.copy(padded.data(), cell.size());
  Value value;
  return parse_short(padded.data(), padded.data() + cell.size(), shortcut_for(field), value) ? value
                                                                                             : parse_any(cell, field);
}

Value CellParser::parse_joined(std::span<const std::string_view> cells, const FieldInfo& field, std::string& room) {
  room.clear();
  for (const std::string_view cell : cells) {
    if ((field.optional || field.type != Type::text) && says_missing(trimmed(cell), field)) return parse(cell, field);
    room.append(room.empty() ? "" : " ").append(trimmed(cell));
  }
  return parse(room, field);
}

bool CellParser::says_missing(std::string_view cell, const FieldInfo& field) const {
  // A text is held to the spellings that programs write, since "Nan" and "Na" are also names.
  constexpr std::array<std::string_view, 8> written{"", "NA", "N/A", "NaN", "nan", "null", "NULL", "<NA>"};
  if (field.type == Type::text)
    return std::ranges::count(written, cell) + std::ranges::count(options_.missing, cell) > 0;
  const bool is_number = field.type == Type::integer || field.type == Type::real;
  const auto is_it = [cell](std::string_view word) { return same_ignoring_case(cell, trimmed(word)); };
  if ((field.optional || is_number) && std::ranges::any_of(options_.missing, is_it)) return true;
  return (cell.empty() || !is_digit(cell.front())) &&
         is_one_of(cell,
                   {"", "NA", "N/A", "#N/A", "NaN", "NaT", "null", "None", "<NA>", "\\N", "unavailable", "unknown"});
}

Value CellParser::unless_sentinel(Value number, const FieldInfo& field) const {
  return std::ranges::count(sentinels_, number.get<double>()) > 0 ? missing_value(to_string(number), field) : number;
}

Value CellParser::parse_unusual(std::string_view cell, const FieldInfo& field) try {
  if (field.type == Type::text) return says_missing(cell, field) ? Value{} : Value{cell};
  if (field.type == Type::integer) {
    if (const std::optional<std::int64_t> whole = parse_all<std::int64_t>(cell)) return unless_sentinel(*whole, field);
  } else if (field.type == Type::real && mark_ == '.') {
    if (const std::optional<double> real = parse_all<double>(cell); real && std::isfinite(*real))
      return unless_sentinel(*real, field);
  }
  return parse_trimmed(trimmed(cell), field);
} catch (const BadRecord& fault) {
  refuse_field(field, fault.what());
}

Value CellParser::from_number(Value number, const FieldInfo& field) try {
  if (field.type != Type::time) return unless_sentinel(number, field);
  if (field.optional && unless_sentinel(number, field).missing()) return {};
  return times_of(field).from_number(number);
} catch (const BadRecord& fault) {
  refuse_field(field, fault.what());
}

bool CellParser::learn_from(std::string_view number) {
  number = trimmed(number);
  const std::size_t last = number.find_last_of(".,");
  if (last != std::string_view::npos && !number.starts_with('+') && !is_grouped(number, number[last]))
    in_plain_notation(number, Type::real);
  return mark_.has_value();
}

Value CellParser::parse_trimmed(std::string_view cell, const FieldInfo& field) {
  if (says_missing(cell, field)) return missing_value(cell, field);
  if (field.type == Type::time) return times_of(field).parse(cell);
  if (field.type == Type::boolean) {
    if (is_one_of(cell, {"true", "yes", "1", "t", "y", "on", "1.0", "1,0"})) return true;
    if (is_one_of(cell, {"false", "no", "0", "f", "n", "off", "0.0", "0,0"})) return false;
    throw BadRecord("", excerpt(cell) + " is not true or false");
  }
  const std::string number = in_plain_notation(cell, field.type);
  if (field.type == Type::integer) {
    if (const std::optional<std::int64_t> whole = parse_int(number)) return unless_sentinel(*whole, field);
    throw BadRecord("", excerpt(cell) + " is not a 64-bit int");
  }
  if (const std::optional<double> real = parse_all<double>(number); real && std::isfinite(*real))
    return unless_sentinel(*real, field);
  const bool is_word = std::ranges::none_of(cell, is_digit);
  throw BadRecord("", fmt::format("{} is not a finite number{}", excerpt(cell),
                                  is_word && field.optional ? "; if it means no value, say so with --missing" : ""));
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
    if (several || options_.decimal_mark == other) {
      std::erase(plain, mark);
      return plain;
    }
    const bool unlikely = mark == ',' ? !commas_likely_ || type == Type::integer : commas_likely_;
    if (mark_ ? mark_ == other : unlikely) {
      is_in_doubt_ = !mark_;
      throw BadRecord(
          "", fmt::format("the '{}' in {} may mark decimals or thousands; say which is decimal with --decimal", mark,
                          excerpt(number)));
    }
  } else if (options_.decimal_mark == other) {
    throw BadRecord("", fmt::format("{} has a '{}', but --decimal is '{}'", excerpt(number), mark, other));
  }
  plain[last] = '_';
  if (is_grouped(number.substr(0, last), other)) std::erase(plain, other);
  plain[plain.rfind('_')] = '.';
  if (!mark_ && !is_grouped(number, mark) && parse_all<double>(plain)) mark_ = mark;
  return plain;
}

}  // namespace infuse::io
