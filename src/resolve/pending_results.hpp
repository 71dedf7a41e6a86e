#pragma once

#include <exception>
#include <vector>

#include <infuse/verdict.hpp>

#include "ops/link.hpp"

namespace infuse::resolve {

/// What resolution brought about in one part of the log.
struct PendingResults {
  struct PendingVerdict {
    Verdict::Kind kind;
    std::uint32_t steps;  ///< Of the part, before it.
    Time instant;
    const base::Element* element;
    std::optional<Violation> cause;
    std::uint32_t followers = 0;
  };

  std::vector<ops::LinkEvent> events;  ///< These are the resolved constraints' events, ordered by step.
  std::vector<PendingVerdict> verdicts;

  /// Nothing from that step on can be trusted.
  std::exception_ptr failure;
  std::uint32_t failed_step = 0;
};

}  // namespace infuse::resolve
