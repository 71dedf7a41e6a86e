#pragma once

#include <chrono>
#include <string>

namespace infuse::adapt {

/// A duration as the language writes it, in the largest unit that divides it.
inline std::string spelt(std::chrono::milliseconds duration) {
  using namespace std::chrono_literals;
  if (duration % 1h == 0ms) return std::to_string(duration / 1h) + "h";
  if (duration % 1min == 0ms) return std::to_string(duration / 1min) + "min";
  if (duration % 1s == 0ms) return std::to_string(duration / 1s) + "s";
  return std::to_string(duration.count()) + "ms";
}

}  // namespace infuse::adapt
