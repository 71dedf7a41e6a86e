#pragma once

#include <algorithm>
#include <string_view>

namespace infuse::syntax {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool is_word(char c) { return is_letter(c) || is_digit(c); }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
constexpr bool is_in_line(char c) { return c != '\r' && c != '\n'; }

inline std::string_view first_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word)};
}

}  // namespace infuse::syntax
