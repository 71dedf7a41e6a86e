#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace infuse::syntax {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// The length of the longest prefix that is well-formed UTF-8.
std::size_t valid_prefix(std::string_view text);

std::size_t code_points(std::string_view text);

/// Code points `from` up to `to`. A negative position counts from the end; both are clamped.
std::string_view slice(std::string_view text, std::int64_t from, std::int64_t to);

/// The text with control characters and stray bytes spelt as `\xNN`, so that it is safe on a terminal and stays on
/// one line. Bytes in `also` are spelt that way too.
std::string printable(std::string_view text, std::string_view also = {});

/// The text as a JSON string, quotes included. Stray bytes become U+FFFD.
std::string json_quoted(std::string_view text);

}  // namespace infuse::syntax
