// Durations as rule files and the command's options spell them.
#pragma once

#include <array>
#include <chrono>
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

/// Short enough that a time plus a few of them cannot overflow.
constexpr std::chrono::microseconds max_duration = std::chrono::years{10'000};

inline std::optional<std::chrono::microseconds> unit_size(std::string_view name) {
  for (const Unit& unit : units) {
    if (unit.name == name) return unit.size;
  }
  return std::nullopt;
}

}  // namespace infuse::syntax
