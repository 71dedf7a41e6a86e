#pragma once

#include <optional>
#include <span>
#include <vector>

#include <infuse/options.hpp>

#include "base/cancellation.hpp"
#include "expr/externs.hpp"
#include "ops/link.hpp"
#include "window/delta.hpp"

namespace infuse::ops {

/// What an operator shares with the others of its checker.
struct ExecutionContext {
  expr::Externs& externs;
  base::CancellationPoll cancellation;
  std::size_t max_violations = SIZE_MAX;

  /// During the one step of a restore: the arrivals of all that its violations bind, rising. It saves a search for
  /// others.
  const std::vector<std::uint64_t>* blamed = nullptr;

  expr::Clock* clock = nullptr;  ///< Only the operator of a constraint that reads `now` has one, which is its own.
};

/// Thrown when one step raises more violations than may stand.
struct TooManyRaised {
  std::uint32_t constraint;
};

/// Deltas in, events out. It owns its state and only reads the elements, so operators run side by side.
class Operator {
 public:
  virtual ~Operator() = default;

  /// Takes whole steps off the front of `deltas` and appends their events in order, until none is left or there are
  /// `enough` events. If it throws, the step that it did not finish is still at the front.
  ///
  /// Its first call covers step 0, which it checks even if that changed nothing.
  virtual void check(std::span<const window::Delta>& deltas, std::vector<LinkEvent>& events, std::size_t enough) = 0;

  /// Appends the violations of one constraint that stand, as if they were raised now.
  virtual void standing(std::uint32_t constraint, std::vector<LinkEvent>& events) = 0;
};

}  // namespace infuse::ops
