// The words, signs and constants of machines, as Spirit X3 parsers. For parser.cpp only.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "adapt/language/tree.hpp"
#include "syntax/lexing.hpp"
#include "syntax/numbers.hpp"

namespace infuse::adapt::tree {

using namespace syntax;

constexpr std::array<std::string_view, 6> declaration_words{"sensor",    "setting", "assume",
                                                            "initially", "state",   "rule"};
constexpr std::array<std::string_view, 13> other_words{"machine",  "every", "initial", "invariant", "when",
                                                       "priority", "do",    "not",     "and",       "or",
                                                       "implies",  "true",  "false"};
constexpr std::array<std::string_view, 2> property_words{"always", "recoverable"};  // which are not reserved
constexpr std::size_t max_digits = 9;

inline bool is_among(std::span<const Token> words, Token word) { return std::ranges::count(words, word) != 0; }
inline bool opens_declaration(Token word) {
  return is_among(declaration_words, word) || is_among(property_words, word);
}
inline bool is_reserved(Token word) { return is_among(declaration_words, word) || is_among(other_words, word); }

inline std::optional<std::uint32_t> to_number(Token digits) {
  if (digits.empty() || digits.size() > max_digits || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  std::uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

inline std::optional<std::chrono::milliseconds> to_duration(Token word) {
  const Token digits{word.begin(), std::ranges::find_if_not(word, is_digit)};
  const Token unit = word.substr(digits.size());
  const auto amount = to_number(digits);
  if (!amount || digits.front() == '0') return std::nullopt;
  if (unit == "ms") return std::chrono::milliseconds{*amount};
  if (unit == "s") return std::chrono::seconds{*amount};
  if (unit == "min") return std::chrono::minutes{*amount};
  if (unit == "h") return std::chrono::hours{*amount};
  return std::nullopt;
}

inline std::optional<Token> to_name(Token word) {
  return is_letter(word.front()) && !is_reserved(word) ? std::optional{word} : std::nullopt;
}

/// Takes one whole word that `Convert` makes a value of.
template <typename Value, std::optional<Value> (*Convert)(Token)>
std::optional<Value> take_word(Token& text) {
  const Token word = first_word(text);
  text.remove_prefix(word.size());
  return word.empty() ? std::nullopt : Convert(word);
}

inline Token sign_of(Token text) { return text.substr(0, std::min<std::size_t>(text.find_first_not_of("<>=!"), 2)); }

inline std::optional<Relation> take_relation(Token& text) {
  constexpr std::array<std::string_view, 6> signs{"<", "<=", "==", "!=", ">=", ">"};
  const Token sign = sign_of(text);
  if (sign.empty()) return std::nullopt;
  if (!is_among(signs, sign)) throw SyntaxError{&text.front(), "expected one of <, <=, ==, !=, >= and >"};
  text.remove_prefix(sign.size());
  if (sign == "!=") return Relation{true, false, true};
  return Relation{sign.starts_with('<'), sign.ends_with('='), sign.starts_with('>')};
}

inline std::optional<Scalar> take_number(Token& text) {
  const Token digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || !is_digit(digits.front())) return std::nullopt;
  double number = 0;
  const auto [stop, error] = syntax::read_number(text, number);
  const Token rest = text.substr(static_cast<std::size_t>(stop - text.data()));
  if (!first_word(rest).empty()) return std::nullopt;
  if (error != std::errc{} || std::isinf(successor(std::abs(number)))) {
    throw SyntaxError{&text.front(), "this is out of the range of a number"};
  }
  text = rest;
  return number;
}

inline std::optional<Scalar> take_constant(Token& text) {
  if (!text.starts_with('"')) return take_number(text);
  std::string value;
  for (std::size_t i = 1; i < text.size() && is_in_line(text[i]); ++i) {
    if (text[i] == '"') {
      text.remove_prefix(i + 1);
      return value;
    }
    const bool is_escape = text[i] == '\\';
    if (is_escape && text.substr(i + 1, 1).find_first_of(R"("\)") != 0) {
      throw SyntaxError{&text[i], R"(unknown escape; a text has only \" and \\)"};
    }
    value += text[is_escape ? ++i : i];
  }
  throw SyntaxError{&text.front(), "this text has no closing quote on its line"};
}

/// A parser of what `Take` takes off the front of the text.
template <typename Value, std::optional<Value> (*Take)(Token&)>
struct Taken : x3::parser<Taken<Value, Take>> {
  using attribute_type = Value;

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* const& last, const Context& context, RuleContext&,
             Attribute& attribute) const {
    x3::skip_over(first, last, context);
    Token rest{first, last};
    std::optional<Value> value = Take(rest);
    if (!value) return false;
    attribute = std::move(*value);
    first = rest.data();
    return true;
  }
};

template <typename Value, std::optional<Value> (*Convert)(Token)>
using Word = Taken<Value, take_word<Value, Convert>>;

constexpr Word<Token, to_name> name;
constexpr Word<std::uint32_t, to_number> number;
constexpr Word<std::chrono::milliseconds, to_duration> duration;
constexpr Taken<Scalar, take_constant> constant;
constexpr Taken<Relation, take_relation> relation;
constexpr auto some_constant = expected("a number or a text in double quotes", constant);

}  // namespace infuse::adapt::tree
