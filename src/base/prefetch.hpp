// Hints that fetch memory ahead of its use. They matter most when another core had it last.
#pragma once

#include <cstddef>
#include <cstdint>

namespace infuse::base {

constexpr std::size_t cache_line = 64;

/// How far ahead to fetch in an array that is passed between threads.
constexpr std::size_t stream_lookahead = 16 * cache_line;

/// The lines from `offset` bytes past `start`, which need not exist.
inline void prefetch(const void* start, std::size_t offset, std::size_t lines = 1) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(start) + offset;
  for (std::size_t line = 0; line < lines; ++line) {
    __builtin_prefetch(reinterpret_cast<const void*>(first + line * cache_line));  // NOLINT(performance-no-int-to-ptr)
  }
}

inline void prefetch_to_write(const void* start, std::size_t offset, std::size_t lines = 1) {
#ifdef __x86_64__  // every such processor has this instruction, but compilers use it only when told which they build
                   // for
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(start) + offset;
  for (std::size_t line = 0; line < lines; ++line) asm("prefetchw (%0)" : : "r"(first + line * cache_line));
#else
  prefetch(start, offset, lines);
#endif
}

}  // namespace infuse::base
