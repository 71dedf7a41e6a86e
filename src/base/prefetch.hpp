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

template <std::size_t Lines>
void prefetch_to_write(const void* start) {
#ifdef __x86_64__  // every such processor has this instruction, but compilers use it only when told which they build
                   // for
  for (std::size_t line = 0; line < Lines; ++line)
    asm("prefetchw (%0)" : : "r"(static_cast<const char*>(start) + line * cache_line));
#else
  prefetch<Lines>(start);
#endif
}

}  // namespace infuse::base
