#pragma once

#include <cstdint>
#include <span>

#include "base/element.hpp"

namespace infuse::window {

/// An element enters or leaves. No step has both for one element and source.
struct Delta {
  const base::Element* element;
  std::uint32_t step;
  std::uint32_t source : 31;  ///< A join's feed, or a tree's context.
  std::uint32_t enters : 1;
};

/// In a trace, the source of a delta that only says that a record was pushed and accepted.
constexpr std::uint32_t pushed = (1U << 31) - 1;

/// Likewise, this one says that a record's wait for the records after it is over.
constexpr std::uint32_t looked_ahead = pushed - 1;

/// The deltas of the first step.
inline std::span<const Delta> first_step(std::span<const Delta> deltas) {
  std::size_t count = 1;
  while (count < deltas.size() && deltas[count].step == deltas.front().step) ++count;
  return deltas.first(count);
}

}  // namespace infuse::window
