// The Spirit X3 pieces that the rule language and the machine language share. Include it from a parser's .cpp only.
#pragma once

#include <boost/spirit/home/x3.hpp>
#include <cstddef>
#include <string>
#include <utility>

#include "syntax/characters.hpp"

namespace infuse::syntax {

namespace x3 = boost::spirit::x3;

constexpr std::size_t max_nesting = 200;

/// Ends the parse of one declaration.
struct SyntaxError {
  const char* where;
  std::string message;
};

/// A parser of one byte. Spirit's own classes of characters follow the locale, and assert on bytes past ASCII.
template <bool (*Accepts)(char)>
struct Byte : x3::parser<Byte<Accepts>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* const& last, const Context& context, RuleContext&, Attribute&) const {
    x3::skip_over(first, last, context);
    if (first == last || !Accepts(*first)) return false;
    ++first;
    return true;
  }
};

inline constexpr auto skipper = Byte<is_space>{} | ('#' >> *Byte<is_in_line>{});

/// The word itself, and not the start of a longer one.
constexpr auto keyword(const char* word) { return x3::lexeme[x3::lit(word) >> !Byte<is_word>{}]; }

/// Parses `subject`, or else throws a SyntaxError that says what was expected.
template <typename Subject>
struct Expected : x3::unary_parser<Subject, Expected<Subject>> {
  static constexpr bool is_pass_through_unary = true;
  const char* what;

  constexpr Expected(const Subject& subject, const char* what)
      : x3::unary_parser<Subject, Expected>(subject), what(what) {}

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* const& last, const Context& context, RuleContext& rule_context,
             Attribute& attribute) const {
    x3::skip_over(first, last, context);
    const char* const start = first;
    if (this->subject.parse(first, last, context, rule_context, attribute)) return true;
    throw SyntaxError{start, std::string{"expected "} + what};
  }
};

template <typename Subject>
constexpr auto expected(const char* what, const Subject& subject) {
  return Expected<typename x3::extension::as_parser<Subject>::value_type>{x3::as_parser(subject), what};
}

/// The tag of the `std::size_t` in the parse context that `nested` counts in: `x3::with<Depth>(depth)[...]`.
struct Depth;

/// Parses `subject` one level deeper, and throws a SyntaxError before the stack can overflow.
template <typename Subject>
struct Nested : x3::unary_parser<Subject, Nested<Subject>> {
  static constexpr bool is_pass_through_unary = true;

  constexpr explicit Nested(const Subject& subject) : x3::unary_parser<Subject, Nested>(subject) {}

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* const& last, const Context& context, RuleContext& rule_context,
             Attribute& attribute) const {
    std::size_t& depth = x3::get<Depth>(context);
    if (++depth > max_nesting) {
      throw SyntaxError{first, "nested more deeply than the limit of " + std::to_string(max_nesting) + " levels"};
    }
    const bool parsed = this->subject.parse(first, last, context, rule_context, attribute);
    --depth;
    return parsed;
  }
};

template <typename Subject>
constexpr auto nested(const Subject& subject) {
  return Nested<Subject>{subject};
}

}  // namespace infuse::syntax
