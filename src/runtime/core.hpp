#pragma once

#include <atomic>
#include <memory>

#include "runtime/pipeline.hpp"

namespace infuse::runtime {

/// All that a Checker is, at an address that does not move. New rules get a new pipeline, which is made beside the old
/// one and takes its place only once nothing more can go wrong.
class Core {
 public:
  explicit Core(std::unique_ptr<Pipeline> pipeline) : first_rules_(pipeline->rules()), pipeline_(std::move(pipeline)) {}

  Outcome reload(const Rules& rules);

  /// The same rules and state, with a trace from here on.
  void trace(const Trace& trace);

 private:
  friend class Call;

  Rules first_rules_;  // which the predicates' field handles may point into
  std::unique_ptr<Pipeline> pipeline_;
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

  [[nodiscard]] Core& core() const { return *core_; }
  Pipeline* operator->() const { return core_->pipeline_.get(); }
  Pipeline& operator*() const { return *core_->pipeline_; }

 private:
  std::shared_ptr<Core> core_;
};

}  // namespace infuse::runtime
