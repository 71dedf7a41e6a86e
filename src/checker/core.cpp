#include "checker/core.hpp"

#include <utility>

#include "checker/predicates.hpp"
#include "plan/contexts.hpp"

namespace infuse::detail {
namespace {

/// A long call is checked in parts of about this many steps, so that memory follows the live records and stays in
/// cache.
constexpr std::size_t steps_per_part = 8192;

}  // namespace

Core::Core(const Rules& rules, const Options& options)
    : rules_(rules),
      definitions_(resolve_predicates(Access::program(rules), options.predicates)),
      shared_contexts_(plan::shared_contexts(Access::program(rules), options.steps)),
      log_(rules.contexts().size()),
      where_externs_(definitions_),
      pool_(Access::program(rules), shared_contexts_, options, store_, log_, where_externs_, outcome_.refusals),
      intake_(Access::program(rules), store_, pool_, outcome_.refusals),
      constraints_(rules, options, shared_contexts_, definitions_, log_),
      spare_batch_(rules) {
  if (options.reorder < Duration::zero() || options.max_jump.value_or(Duration::zero()) < Duration::zero()) {
    throw UsageError("reorder and max_jump cannot be negative");
  }
}

std::span<const Input> Core::take(std::span<const Input> inputs, std::size_t index) {
  inputs = intake_.take(inputs, index);
  if (std::max(log_.steps(), pool_.ledger().retired()) >= steps_per_part) check_log();
  return inputs;
}

Outcome Core::finish() {
  check_log();
  refused_ += outcome_.refusals.size();
  return std::exchange(outcome_, {});
}

void Core::check_log() {
  if (where_externs_.failed()) take_errors(where_externs_, rules_, {}, outcome_.errors);
  if (log_.steps() > 0) {
    constraints_.check(outcome_);
    log_.clear();
  }
  pool_.ledger().recycle_retired();
}

Stats Core::stats() const {
  Stats stats{.records = intake_.records(),
              .steps = log_.earlier_steps(),
              .refused = refused_,
              .constraints = constraints_.stats()};
  pool_.add_to(stats);
  return stats;
}

Batch& Core::spare_batch() {
  spare_batch_.clear();
  return spare_batch_;
}

}  // namespace infuse::detail
