#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

/// From the environment.
inline std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value ? std::stoull(value) : otherwise;
}
