// How the parts of a suggested rule file are written.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <infuse/value.hpp>

namespace infuse::suggest {

/// It has backticks if it needs them.
std::string name_text(std::string_view name);

/// Shows at most so many digits, and no exponent unless the number is very large or very small.
std::string number_text(double number, int digits = 12);

/// It uses the largest unit that needs no fraction, as in `90min`.
std::string duration_text(Duration duration);

/// `35,029`
std::string count_text(std::uint64_t count);

/// `a, b and c`
std::string list_text(std::span<const std::string> items);

/// Joins the pieces by spaces, and starts a new line with `indent` before a piece that would not fit.
std::string wrapped(std::span<const std::string> pieces, std::string_view indent);

/// Whole lines of comment. Nothing in the text can end one.
std::string comment(std::string_view text, std::string_view indent = "");

}  // namespace infuse::suggest
