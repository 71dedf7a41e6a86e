// Durations as rule files and the command's options spell them.
#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>
#include <string_view>

namespace infuse::syntax {

struct Unit {
  std::string_view name;
  std::chrono::microseconds size;
};

constexpr std::array<Unit, 6> units{{{"d", std::chrono::days{1}},
                                     {"h", std::chrono::hours{1}},
                                     {"min", std::chrono::minutes{1}},
                                     {"s", std::chrono::seconds{1}},
                                     {"ms", std::chrono::milliseconds{1}},
                                     {"us", std::chrono::microseconds{1}}}};
constexpr std::string_view unit_names = "us, ms, s, min, h or d";

/// Short enough that a time plus a few of them cannot overflow.
constexpr std::chrono::microseconds max_duration = std::chrono::years{10'000};

inline std::optional<std::chrono::microseconds> unit_size(std::string_view name) {
  for (const Unit& unit : units) {
    if (unit.name == name) return unit.size;
  }
  return std::nullopt;
}

/// `1.5s`, to the nearest microsecond.
inline std::optional<std::chrono::microseconds> parse_duration(std::string_view text) {
  double count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::optional<std::chrono::microseconds> unit = unit_size({stop, text.data() + text.size()});
  if (error != std::errc{} || !unit) return std::nullopt;
  const std::chrono::duration<double, std::micro> exact = count * *unit;
  if (!(std::abs(exact.count()) <= static_cast<double>(max_duration.count()))) return std::nullopt;
  return std::chrono::round<std::chrono::microseconds>(exact);
}

}  // namespace infuse::syntax
