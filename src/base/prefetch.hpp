#pragma once

#include <cstddef>

namespace infuse::base {

constexpr std::size_t cache_line = 64;

/// Fetches memory ahead of its use. That matters most when another core had it last.
template <std::size_t Lines>
void prefetch(const void* start) {
  for (std::size_t line = 0; line < Lines; ++line)
    __builtin_prefetch(static_cast<const char*>(start) + line * cache_line);
}

}  // namespace infuse::base
