// How infuse reads and spells text. Every folder may use this, the command and the Python module too.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/diagnostic.hpp>
#include <infuse/export.hpp>

namespace infuse::syntax {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view unit_names = "us, ms, s, min, h or d";
constexpr std::size_t max_source_bytes = std::size_t{4} << 20;

/// The length of the longest prefix that is well-formed UTF-8.
INFUSE_API std::size_t valid_prefix(std::string_view text);

INFUSE_API std::size_t code_points(std::string_view text);

/// Code points `from` up to `to`. A negative position counts from the end; both are clamped.
INFUSE_API std::string_view slice(std::string_view text, std::int64_t from, std::int64_t to);

/// The text with control characters and stray bytes spelt as `\xNN`, so that it is safe on a terminal and stays on
/// one line. Bytes in `also` are spelt that way too.
INFUSE_API std::string printable(std::string_view text, std::string_view also = {});

/// The text as a JSON string, quotes included. Stray bytes become U+FFFD.
INFUSE_API std::string json_quoted(std::string_view text);

using detail::did_you_mean;

/// `2 records`
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// `1.5s`, to the nearest microsecond.
INFUSE_API std::optional<std::chrono::microseconds> parse_duration(std::string_view text);

/// It gives nothing for more than 10,000 years.
std::optional<std::chrono::microseconds> duration_of_seconds(double seconds);

/// Reads a source file, stopping just past the size limit. Throws LoadError if it cannot.
INFUSE_API std::string read_source(const std::filesystem::path& path);

}  // namespace infuse::syntax
