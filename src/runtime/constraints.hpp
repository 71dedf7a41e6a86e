#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <vector>

#include <infuse/options.hpp>
#include <infuse/outcome.hpp>

#include "base/workers.hpp"
#include "expr/scope.hpp"
#include "language/program.hpp"
#include "store/step_log.hpp"

namespace infuse::detail {

/// Every constraint's engines. It runs them side by side over the log, and merges their events into one order.
class Constraints {
 public:
  Constraints(const Rules& rules, const Options& options, const std::vector<std::uint32_t>& shared,
              std::span<const Predicate> definitions, store::StepLog& log);

  /// Checks the steps, and appends what they raise and clear. The calling thread also does `meanwhile`, if there is
  /// one.
  void check(store::Part& part, Outcome& outcome, const std::function<void()>& meanwhile);

  void append_standing(std::size_t constraint, std::vector<Violation>& violations) const;
  [[nodiscard]] const std::vector<ConstraintStats>& stats() const { return stats_; }

 private:
  /// On a cache line of its own, since its neighbour is written by another thread.
  struct alignas(base::cache_line) Unit {
    std::size_t constraint;
    std::unique_ptr<base::ConstraintEngine> engine;
    std::vector<base::LinkEvent> events;
    base::Work work;
    std::chrono::nanoseconds last_took{0};
  };

  struct Found {
    std::size_t constraint;
    const base::LinkEvent* event;
  };

  void add_engines(const language::Constraint& constraint, const Options& options, store::StepLog& log);
  void run_engines(store::Part& part, const std::function<void()>& meanwhile);
  [[nodiscard]] Violation violation(std::size_t constraint, const base::Link& link) const;

  Rules rules_;
  const language::Program& program_;
  base::Workers workers_;
  std::deque<plan::Externs> externs_;  // by constraint
  std::vector<Unit> units_;            // by constraint, and then by clause; each is the log's reader of that number
  std::vector<ConstraintStats> stats_;
  std::vector<Found> found_;
};

}  // namespace infuse::detail
