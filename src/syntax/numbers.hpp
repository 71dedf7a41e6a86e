// Reads a number from the start of a text, the same in every locale.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

#ifndef __cpp_lib_to_chars
#include <absl/strings/charconv.h>
#endif

namespace infuse::syntax {

template <typename Number>
std::from_chars_result read_number(std::string_view text, Number& number) {
  return std::from_chars(text.data(), text.data() + text.size(), number);
}

#ifndef __cpp_lib_to_chars
/// libc++ cannot read a double before its version 20. Abseil's function gives the same results, in twice the time.
inline std::from_chars_result read_number(std::string_view text, double& number) {
  // Abseil would take `0x10` for 16. The standard reads only its zero.
  text = text.substr(0, text.find_first_of("xX"));
  const auto [stop, error] = absl::from_chars(text.data(), text.data() + text.size(), number);
  return {stop, error};
}
#endif

/// It gives nothing unless the whole text is one number.
template <typename Number>
std::optional<Number> parse_all(std::string_view text) {
  Number number{};
  const auto [stop, error] = read_number(text, number);
  return error == std::errc{} && stop == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

}  // namespace infuse::syntax
