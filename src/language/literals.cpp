#include "language/literals.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>
#include <charconv>
#include <cmath>

#include "syntax/units.hpp"

#include "syntax/numbers.hpp"
#include "syntax/text.hpp"

namespace infuse::language {
namespace {

namespace utf = boost::locale::utf;

/// Takes `\uXXXX` off the front.
std::optional<std::uint16_t> take_code_unit(std::string_view& text) {
  constexpr std::size_t size = 6;
  std::uint16_t unit = 0;
  if (text.size() < size || !text.starts_with("\\u")) return std::nullopt;
  if (std::from_chars(text.data() + 2, text.data() + size, unit, 16).ptr != text.data() + size) return std::nullopt;
  text.remove_prefix(size);
  return unit;
}

/// Takes an escape off the front.
std::optional<utf::code_point> take_escape(std::string_view& text) {
  constexpr std::string_view letters = R"("\/bfnrt)", meanings = "\"\\/\b\f\n\r\t";
  if (const std::size_t simple = letters.find(text[1]); simple != std::string_view::npos) {
    text.remove_prefix(2);
    return meanings[simple];
  }
  using Utf16 = utf::utf_traits<char16_t>;
  const std::optional<std::uint16_t> first = take_code_unit(text);
  if (!first || Utf16::is_second_surrogate(*first)) return std::nullopt;
  if (!Utf16::is_first_surrogate(*first)) return *first;
  const std::optional<std::uint16_t> second = take_code_unit(text);
  if (!second || !Utf16::is_second_surrogate(*second)) return std::nullopt;
  return Utf16::combine_surrogate(*first, *second);
}

}  // namespace

std::optional<Expr> read_number(const Token& token, bool negative, syntax::Report& report) {
  const std::string text = fmt::format("{}{}", negative ? "-" : "", token.text);
  const char* const end = text.data() + text.size();
  const auto refuse = [&](const std::string& message) {
    report.error(token.offset, message);
    return std::nullopt;
  };

  std::int64_t whole = 0;
  if (const auto [stop, error] = std::from_chars(text.data(), end, whole); stop == end) {
    if (error != std::errc{}) return refuse("this does not fit a 64-bit int; add '.0' for a real");
    return constant(whole);
  }
  double real = 0;
  const auto [stop, error] = syntax::read_number(text, real);
  if (error != std::errc{}) return refuse("this is out of the range of a real");
  if (stop == end) return constant(real);

  const std::string_view unit{stop, end};
  if (!syntax::unit_size(unit)) return refuse(fmt::format("unknown unit '{}'; use {}", unit, syntax::unit_names));
  const std::optional<Duration> duration = syntax::parse_duration(text);
  if (!duration) return refuse("this is longer than the limit of 10,000 years");
  return constant(*duration);
}

std::optional<std::string> read_string(const Token& token, syntax::Report& report) {
  std::string text;
  for (std::string_view rest = token.text.substr(1, token.text.size() - 2); !rest.empty();) {
    const std::size_t offset = token.offset + static_cast<std::size_t>(rest.data() - token.text.data());
    if (rest.front() != '\\') {
      text += rest.front();
      rest.remove_prefix(1);
    } else if (const std::optional<utf::code_point> code = take_escape(rest)) {
      utf::utf_traits<char>::encode(*code, std::back_inserter(text));
    } else {
      report.error(offset, R"(unknown escape; a text has JSON's: \" \\ \/ \b \f \n \r \t \uXXXX)");
      return std::nullopt;
    }
  }
  return text;
}

}  // namespace infuse::language
