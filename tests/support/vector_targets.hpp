#pragma once

#include "base/vector_targets.hpp"

/// For its lifetime, the column operators use one of the vector targets that this machine has, by turns.
class VectorTargetInTurn {
 public:
  explicit VectorTargetInTurn(std::uint64_t turn) {
    const auto count = static_cast<std::uint64_t>(infuse::base::widest_vector_target()) + 1;
    infuse::base::vector_target = static_cast<infuse::base::VectorTarget>(turn % count);
  }
  VectorTargetInTurn(const VectorTargetInTurn&) = delete;
  VectorTargetInTurn& operator=(const VectorTargetInTurn&) = delete;
  ~VectorTargetInTurn() { infuse::base::vector_target = infuse::base::widest_vector_target(); }
};
