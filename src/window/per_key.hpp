#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/element.hpp"
#include "base/values.hpp"

namespace infuse::window {

inline std::uint64_t hash_of_fields(const base::Element& element, std::span<const std::uint32_t> fields) {
  std::uint64_t hash = 0;
  for (const std::uint32_t field : fields) hash = base::hash(hash, element.values()[field]);
  return hash;
}

/// The fields after a `per`. Missing is a key like any other.
struct PerKey {
  std::vector<std::uint32_t> fields;

  [[nodiscard]] std::uint64_t hash(const base::Element& element) const { return hash_of_fields(element, fields); }

  [[nodiscard]] bool is_shared_by(const base::Element& a, const base::Element& b) const {
    return std::ranges::all_of(
        fields, [&](std::uint32_t field) { return base::is_same_key(a.values()[field], b.values()[field]); });
  }
};

}  // namespace infuse::window
