#pragma once

#include <atomic>
#include <memory>

#include "checker/constraints.hpp"
#include "checker/intake.hpp"

namespace infuse::detail {

/// All that a Checker is, at an address that does not move: inputs go through the intake to the pool, which logs steps
/// for the constraints' engines.
class Core {
 public:
  Core(const Rules& rules, const Options& options);

  /// Takes the first input, or the whole group that it opens, and returns the rest.
  std::span<const Input> take(std::span<const Input> inputs, std::size_t index);

  /// Checks what is still in the log, and hands over all that the call has found.
  Outcome finish();

  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] pool::Pool& pool() { return pool_; }
  [[nodiscard]] const Constraints& constraints() const { return constraints_; }
  [[nodiscard]] Stats stats() const;

  /// Emptied, for a call that has a single input.
  [[nodiscard]] Batch& spare_batch();

 private:
  friend class Call;
  void check_log();

  Rules rules_;
  std::vector<Predicate> definitions_;
  std::vector<std::uint32_t> shared_contexts_;
  Outcome outcome_;
  data::ElementStore store_;
  pool::StepLog log_;
  plan::Externs where_externs_;
  pool::Pool pool_;
  Intake intake_;
  Constraints constraints_;
  Batch spare_batch_;
  std::uint64_t refused_ = 0;
  std::atomic<bool> busy_ = false;
};

/// The right to use a core for the length of one call. Throws UsageError if there is none, or it is in use.
class Call {
 public:
  explicit Call(Core* core) : core_(core) {
    if (!core) throw UsageError("the checker is gone, or was moved from");
    if (core->busy_.exchange(true, std::memory_order_acquire)) {
      throw UsageError("the checker is already in a call: a predicate cannot call it, nor can two threads at once");
    }
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { core_->busy_.store(false, std::memory_order_release); }

  Core* operator->() const { return core_; }

 private:
  Core* core_;
};

}  // namespace infuse::detail
