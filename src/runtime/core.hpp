#pragma once

#include <atomic>
#include <memory>

#include <infuse/batch.hpp>

#include "runtime/delivery.hpp"
#include "runtime/intake.hpp"
#include "runtime/operators.hpp"
#include "runtime/referee.hpp"

namespace infuse::runtime {

/// All that a Checker is, at an address that does not move. Inputs go through the intake and the stores to the
/// timeline, which logs deltas for the operators, whose events go to the delivery.
///
/// A long call goes in parts, and the timeline makes each while the operators check the one before.
class Core {
 public:
  /// Gives the next chunk of a call, or null after the last.
  using Chunks = std::function<const store::Chunk*()>;

  Core(const Rules& rules, const Options& options, const base::Tuning& tuning, const Trace& trace = nullptr);

  // Whatever these throw leaves the checker failed.
  Outcome apply(const store::Chunk& first, const Chunks& more = {});
  Outcome catch_up();
  Outcome drain();
  Outcome settle();
  Outcome drop(const base::Element& element);

  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const base::Tuning& tuning() const { return tuning_; }
  [[nodiscard]] const store::Timeline& timeline() const { return timeline_; }
  [[nodiscard]] Delivery& delivery() { return delivery_; }
  void append_standing(std::uint32_t constraint, std::vector<Violation>& violations) const;
  [[nodiscard]] Stats stats() const;
  [[nodiscard]] std::optional<Time> next_due() const { return timeline_.next_due(delivery_.alarms().next_due()); }

  /// Emptied, for a call that brings no batch of its own.
  [[nodiscard]] Batch& spare_batch() {
    spare_batch_.clear();
    return spare_batch_;
  }
  [[nodiscard]] store::Chunk& spare_chunk() { return detail::Access::chunk_to_fill(spare_batch_); }

 private:
  friend class Call;

  Outcome run(const auto& take_one, bool draining = false);
  [[nodiscard]] bool is_part_full() const {
    return timeline_.ledger().log().is_full() || (referee_ && referee_->is_full());
  }
  void check_part(const std::function<void()>& meanwhile);

  Rules rules_;
  const plan::Plan& plan_;
  base::Tuning tuning_;
  std::function<void()> interrupt_;
  store::Stores stores_;
  expr::Externs externs_;
  ops::Surroundings surroundings_;
  Operators operators_;
  store::Timeline timeline_;
  std::optional<Referee> referee_;
  Intake intake_;
  Delivery delivery_;
  Batch spare_batch_;
  bool failed_ = false;
  std::atomic<bool> busy_ = false;
};

/// The right to use a core for the length of one call. It keeps the core alive, since a predicate or a sink may destroy
/// its checker. Throws UsageError if there is no core, or it is in use, or has failed.
class Call {
 public:
  explicit Call(std::shared_ptr<Core> core);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { core_->busy_.store(false, std::memory_order_release); }

  Core* operator->() const { return core_.get(); }

 private:
  std::shared_ptr<Core> core_;
};

}  // namespace infuse::runtime
