#include "runtime/core.hpp"

#include "state/migration.hpp"
#include "state/rewind.hpp"

namespace infuse::runtime {
namespace {

using Deferred = std::vector<std::function<void()>>;

template <typename Result>
std::function<void(const Result&)> deferring(const std::function<void(const Result&)>& taker, Deferred& deferred) {
  if (!taker) return nullptr;
  return [&](const Result& result) { deferred.emplace_back([&taker, result] { taker(result); }); };
}

}  // namespace

void append(Outcome later, Outcome& to) {
  const auto move_all = [](auto& from, auto& into) { std::ranges::move(from, std::back_inserter(into)); };
  move_all(later.events, to.events);
  move_all(later.refusals, to.refusals);
  move_all(later.errors, to.errors);
  move_all(later.alarms, to.alarms);
  move_all(later.verdicts, to.verdicts);
}

Outcome Core::apply(const store::Chunk& first, const Pipeline::Chunks& more) {
  column_choice_.count_call();
  pipeline_->open(first, more);
  Outcome outcome = pipeline_->take_inputs(column_choice_.review_at());
  while (pipeline_->pause() != Pipeline::Pause::none) {
    pipeline_->failed = true;  // The call is half done.
    const bool in_columns = column_choice_.chooses_columns(*pipeline_);
    if (in_columns != pipeline_->is_in_columns() && !hand_over(nullptr, in_columns)) column_choice_.give_up();
    append(pipeline_->take_inputs(column_choice_.review_at()), outcome);
  }
  if (const std::optional<Time> time = pipeline_->timeline().wanted_rewind()) append(rewind(*time), outcome);
  return outcome;
}

Outcome Core::end_input(Outcome (Pipeline::*ending)()) {
  pipeline_->timeline().judge_far_behind_at_end();
  const std::optional<Time> time = pipeline_->timeline().wanted_rewind();
  Outcome outcome = time ? rewind(*time) : Outcome{};
  append((*pipeline_.*ending)(), outcome);
  return outcome;
}

Outcome Core::rewind(Time time) {
  if (pipeline_->timeline().newest() <= time) return {};
  const Rules rules = pipeline_->rules();
  state::State state = pipeline_->state();
  std::vector<Refusal> refusals = state::set_clock_back(state, time, detail::Access::program(rules));
  pipeline_->failed = true;  // It may hold records that it can no longer check, so there is no way back.
  Outcome outcome = replace_pipeline(rules, std::move(state), false);
  append(pipeline_->go_on_after_rewind(std::move(refusals)), outcome);
  return outcome;
}

Outcome Core::retire(const state::Device& device) {
  const Rules rules = pipeline_->rules();
  state::require_field_of(device, rules);
  state::State state = pipeline_->state();
  std::vector<Refusal> refusals = state::retire(device, state, rules);
  Outcome outcome = replace_pipeline(rules, std::move(state), false, &device);
  append(pipeline_->refuse(std::move(refusals)), outcome);
  return outcome;
}

Outcome Core::drop(const base::Element& element) {
  if (pipeline_->is_in_columns()) hand_over(nullptr, false);
  column_choice_.give_up();
  return pipeline_->drop(element);
}

Outcome Core::reload(const Rules& rules) { return replace_pipeline(rules, pipeline_->state(), true); }

Outcome Core::replace_pipeline(const Rules& rules, state::State state, bool is_reload, const state::Device* retired) {
  const Pipeline& old = *pipeline_;
  auto next = std::make_unique<Pipeline>(rules, old.options(), old.tuning(),
                                         is_reload ? nullptr : old.delivery().trace(), true);
  std::vector<std::string> partial = state::migrate(state, old.rules(), rules, next->stores());
  Before before{old.violations(), old.delivery().alarms().open()};
  std::erase_if(before.alarms, [&](const Alarm& alarm) {
    const bool is_retired = retired != nullptr && retired->is_key_of(alarm.info(), alarm.key());
    return state.alarms.contains(alarm.info().name) && !is_retired;
  });
  if (retired != nullptr) before.cause = AlarmEvent::Cause::retired;

  const Sink sink = old.delivery().sink();
  Sink lasting = sink;
  Deferred deferred;
  next->delivery().set_sink({deferring(sink.on_event, deferred), deferring(sink.on_refusal, deferred),
                             deferring(sink.on_error, deferred), deferring(sink.on_alarm, deferred),
                             deferring(sink.on_verdict, deferred)});
  Outcome outcome = next->resume(state, &before);
  outcome.partial_contexts = std::move(partial);

  if (is_reload && sink.before_reload) sink.before_reload(rules);
  next->delivery().set_sink(std::move(lasting));
  pipeline_ = std::move(next);
  column_choice_ = ColumnChoice{*pipeline_};
  pipeline_->failed = true;
  for (const std::function<void()>& give : deferred) give();
  pipeline_->failed = false;
  return outcome;
}

void Core::trace(const alarm::Trace& trace) {
  hand_over(trace, false);
  column_choice_.give_up();
}

bool Core::hand_over(const alarm::Trace& trace, bool in_columns) {
  Pipeline& old = *pipeline_;
  auto next = std::make_unique<Pipeline>(old.rules(), old.options(), old.tuning(), trace, true);
  state::State state = old.state();
  state::migrate(state, old.rules(), old.rules(), next->stores());
  if (in_columns && !next->start_in_columns(state)) return false;

  next->resume(state, nullptr);
  next->delivery().set_sink(old.delivery().sink());
  next->continue_from(old);
  pipeline_ = std::move(next);
  return true;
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
