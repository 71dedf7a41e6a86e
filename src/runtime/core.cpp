#include "runtime/core.hpp"

#include <utility>

#include "plan/contexts.hpp"
#include "runtime/predicates.hpp"

namespace infuse::detail {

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

void Core::check_part(const std::function<void()>& meanwhile) {
  if (where_externs_.failed()) take_errors(where_externs_, rules_, {}, outcome_.errors);
  pool_.ledger().seal_retired();
  if (log_.open_steps() > 0) {
    constraints_.check(log_.seal(), outcome_, meanwhile);
  } else if (meanwhile) {
    meanwhile();
  }
  pool_.ledger().recycle_sealed();
}

Outcome Core::finish() {
  check_part({});
  refused_ += outcome_.refusals.size();
  return std::exchange(outcome_, {});
}

Stats Core::stats() const {
  Stats stats{.records = intake_.records(),
              .steps = log_.all_steps(),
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
