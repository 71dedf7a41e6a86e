#pragma once

#include <memory>
#include <span>

#include "ops/clock_reader.hpp"

namespace infuse::resolve {

/// The operators whose results the next step depends on: those of tests, of `resolve` and of `now`.
struct InTurn {
  std::span<const std::unique_ptr<ops::Operator>> operators;  ///< They stand beside `Plan::in_turn`.
  std::span<ops::ClockReader* const> clock_readers;           ///< These are some of them.
};

}  // namespace infuse::resolve
