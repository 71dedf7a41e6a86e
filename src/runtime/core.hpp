#pragma once

#include <atomic>
#include <memory>

#include "runtime/constraints.hpp"
#include "runtime/intake.hpp"

namespace infuse::detail {

/// All that a Checker is, at an address that does not move: inputs go through the intake to the pool, which logs steps
/// for the constraints' engines.
class Core {
 public:
  Core(const Rules& rules, const Options& options);

  /// Calls `give()`, which gives the intake or the pool one more input, `count` times, and returns all that this
  /// brought about. A long call goes in parts, and the pool makes each while the engines check the one before.
  Outcome run(std::size_t count, const auto& give) {
    const auto fill_part = [&] {
      for (; count > 0 && !part_is_full(); --count) give();
    };
    fill_part();
    while (count > 0) check_part(fill_part);
    return finish();
  }

  [[nodiscard]] Intake& intake() { return intake_; }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] store::Pool& pool() { return pool_; }
  [[nodiscard]] const Constraints& constraints() const { return constraints_; }
  [[nodiscard]] Stats stats() const;

  /// Emptied, for a call that has a single input.
  [[nodiscard]] Batch& spare_batch();

 private:
  friend class Call;

  /// Few enough to stay in cache, and enough to be worth a fork.
  static constexpr std::size_t steps_per_part = 8192;

  [[nodiscard]] bool part_is_full() { return std::max(log_.open_steps(), pool_.ledger().retired()) >= steps_per_part; }
  void check_part(const std::function<void()>& meanwhile);
  Outcome finish();

  Rules rules_;
  std::vector<Predicate> definitions_;
  std::vector<std::uint32_t> shared_contexts_;
  Outcome outcome_;
  base::ElementStore store_;
  store::StepLog log_;
  plan::Externs where_externs_;
  store::Pool pool_;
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
