#include "read/fields/decimal_mark.hpp"

#include "read/error.hpp"

namespace infuse::io {
namespace {

/// Whether it is digits in threes, like `1,234,567`.
bool is_grouped(std::string_view digits, char separator) {
  if (digits.starts_with('-')) digits.remove_prefix(1);
  if (digits.size() < 5 || digits.size() % 4 == 0 || digits.front() == '0') return false;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if ((digits.size() - at) % 4 == 0 ? digits[at] != separator : !is_digit(digits[at])) return false;
  }
  return true;
}

}  // namespace

void DecimalMark::look_ahead() {
  look_ahead_([this](std::string_view number) {
    const std::size_t last = number.find_last_of(".,");
    if (last != std::string_view::npos && !number.starts_with('+') && !is_grouped(number, number[last]))
      in_plain_notation(number, Type::real);
    return !mark_;
  });
  look_ahead_ = nullptr;
}

std::string DecimalMark::in_plain_notation(std::string_view number, Type type) {
  if (number.size() > 1 && number.front() == '+' && is_digit(number[1])) number.remove_prefix(1);
  std::string plain{number};
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos) return plain;
  const char mark = number[last];
  const char other = mark == '.' ? ',' : '.';

  if (is_grouped(number, mark)) {
    const bool has_several = number.find(mark) != last;
    if (has_several || given_ == other) {
      std::erase(plain, mark);
      return plain;
    }
    const bool is_unlikely = mark == ',' ? !are_commas_likely_ || type == Type::integer : are_commas_likely_;
    if (!mark_ && is_unlikely && look_ahead_) look_ahead();
    if (mark_ ? mark_ == other : is_unlikely) {
      throw BadRecord(fmt::format("the '{}' in {} may mark decimals or thousands; say which is decimal with --decimal",
                                  mark, excerpt(number)));
    }
  } else if (given_ == other) {
    throw BadRecord(fmt::format("{} has a '{}', but --decimal is '{}'", excerpt(number), mark, other));
  }
  plain[last] = '_';
  if (is_grouped(number.substr(0, last), other)) std::erase(plain, other);
  plain[plain.rfind('_')] = '.';
  if (!mark_ && !is_grouped(number, mark) && parse_all<double>(plain)) mark_ = mark;
  return plain;
}

}  // namespace infuse::io
