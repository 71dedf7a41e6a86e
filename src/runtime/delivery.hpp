#pragma once

#include <span>
#include <vector>

#include <infuse/options.hpp>
#include <infuse/outcome.hpp>

#include "ops/operator.hpp"
#include "store/log.hpp"

namespace infuse::runtime {

/// The end of the way: it makes the public results, counts them, and gives each to the sink or else to the outcome.
class Delivery {
 public:
  Delivery(const Rules& rules, const ops::Surroundings& surroundings);

  void set_sink(Sink sink) { sink_ = std::move(sink); }

  /// Those of one step. Throws TooManyViolations, before any is delivered, if they would pass the limit.
  void events(const store::Part& part, std::span<const ops::LinkEvent* const> events);

  /// These empty what they are given.
  void refusals(std::vector<Refusal>& refusals);
  void errors(std::vector<PredicateError> errors);

  Outcome take_outcome() { return std::exchange(outcome_, {}); }

  [[nodiscard]] Violation violation(std::uint32_t constraint, const ops::Link& link) const;
  [[nodiscard]] const std::vector<ConstraintStats>& counts() const { return counts_; }

  /// The constraint with the most standing violations. There must be one.
  [[nodiscard]] const ConstraintStats& worst() const;
  [[nodiscard]] std::uint64_t standing() const { return standing_; }

 private:
  Rules rules_;
  const language::Program& program_;
  std::size_t max_violations_;
  base::Pulse pulse_;
  Sink sink_;
  Outcome outcome_;
  std::vector<ConstraintStats> counts_;
  std::uint64_t standing_ = 0;
};

}  // namespace infuse::runtime
