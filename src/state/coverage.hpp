// How much of its data each constraint could decide. It is counted from when a checker was made or restored.
#pragma once

#include <map>

#include <infuse/summary.hpp>

#include "plan/plan.hpp"
#include "store/store.hpp"

namespace infuse::state {

struct Coverage {
  struct OfConstraint {
    bool has_decided = false;
    std::map<std::string, std::uint64_t> lacking;  ///< For each field, how many records lacked it.
  };

  std::map<std::string, OfConstraint> constraints;

  /// Adds what the stores have counted since their counters were `start`.
  void add(const language::Program& program, const plan::Plan& plan, const store::Stores& stores,
           std::span<const std::uint64_t> start);

  /// It has an item for each constraint that lacked a value, in the order declared.
  [[nodiscard]] std::vector<Undecided> undecided(std::span<const ConstraintInfo> declared) const;
};

}  // namespace infuse::state
