#include "runtime/core.hpp"

#include "runtime/migration.hpp"

namespace infuse::runtime {
namespace {

using Deferred = std::vector<std::function<void()>>;

template <typename Result>
std::function<void(const Result&)> deferring(const std::function<void(const Result&)>& taker, Deferred& deferred) {
  if (!taker) return nullptr;
  return [&](const Result& result) { deferred.emplace_back([&taker, result] { taker(result); }); };
}

}  // namespace

Outcome Core::reload(const Rules& rules) {
  const Pipeline& old = *pipeline_;
  auto next = std::make_unique<Pipeline>(rules, old.options(), old.tuning(), nullptr, true);
  State state = old.state();
  std::vector<std::string> partial = migrate(state, old.rules(), rules, next->stores());
  Before before{old.violations(), old.delivery().alarms().open()};
  std::erase_if(before.alarms, [&state](const Alarm& alarm) { return state.alarms.contains(alarm.info().name); });

  const Sink sink = old.delivery().sink();
  Sink lasting = sink;
  Deferred deferred;
  next->delivery().set_sink({deferring(sink.on_event, deferred), deferring(sink.on_refusal, deferred),
                             deferring(sink.on_error, deferred), deferring(sink.on_alarm, deferred),
                             deferring(sink.on_verdict, deferred)});
  Outcome outcome = next->resume(state, &before);
  outcome.partial_contexts = std::move(partial);

  next->delivery().set_sink(std::move(lasting));
  pipeline_ = std::move(next);
  pipeline_->failed = true;
  for (const std::function<void()>& give : deferred) give();
  pipeline_->failed = false;
  return outcome;
}

void Core::trace(const Trace& trace) {
  const Pipeline& old = *pipeline_;
  auto next = std::make_unique<Pipeline>(old.rules(), old.options(), old.tuning(), trace, true);
  State state = old.state();
  migrate(state, old.rules(), old.rules(), next->stores());
  next->resume(state, nullptr);
  next->delivery().set_sink(old.delivery().sink());
  pipeline_ = std::move(next);
}

Call::Call(std::shared_ptr<Core> core) : core_(std::move(core)) {
  if (!core_) throw UsageError("the checker is gone, or was moved from");
  if (core_->busy_.exchange(true, std::memory_order_acquire)) {
    throw UsageError(
        "the checker is already in a call: a predicate or a sink cannot call it, nor can two threads at once");
  }
  if (!core_->pipeline_->failed) return;
  core_->busy_.store(false, std::memory_order_release);
  throw UsageError("the checker has failed: an exception ended an earlier call halfway, so it can only be destroyed");
}

}  // namespace infuse::runtime
