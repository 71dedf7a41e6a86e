#pragma once

#include <memory>

#include <infuse/batch.hpp>

#include "resolve/resolver.hpp"
#include "runtime/delivery.hpp"
#include "runtime/intake.hpp"
#include "runtime/operators.hpp"

namespace infuse::runtime {

/// A checker under one set of rules. Inputs go through the intake and the stores to the
/// timeline, which logs deltas for the operators, whose events go to the delivery.
///
/// A long call goes in parts, and the timeline makes each while the operators check the one before.
///
/// A pipeline that is **in columns** has the column operators in place of the windows and the other operators.
class Pipeline {
 public:
  using Chunks = Intake::Chunks;

  /// One that `inherits` is about to `resume`.
  Pipeline(const Rules& rules, const Options& options, const base::Tuning& tuning, const alarm::Trace& trace = nullptr,
           bool inherits = false);

  /// An exception ended a call halfway.
  bool failed = false;

  [[nodiscard]] state::State state() const;

  /// It is called before any input. The state's records must be of its stores. It makes a step only in a reload, which
  /// has `before`.
  Outcome resume(state::State& state, const Before* before);

  /// Whether its rules and options allow for a pipeline in columns.
  [[nodiscard]] bool could_be_in_columns() const;
  [[nodiscard]] bool is_in_columns() const { return columns_ != nullptr; }
  [[nodiscard]] const columns::ColumnEngine& columns() const { return *columns_; }
  [[nodiscard]] const plan::Plan& plan() const { return plan_; }

  /// It is called just before `resume`, with the same state. If it returns false, the records are too crowded for
  /// columns, and this pipeline is of no use.
  bool start_in_columns(const state::State& state);

  /// After `resume`, it takes over the rest of a call from the pipeline that had the same rules until now.
  void continue_from(Pipeline& earlier);

  /// Starts a call, whose inputs `take_inputs` then takes.
  void open(const store::Chunk& first, const Chunks& more) { intake_.open(first, more); }

  enum class Pause : std::uint8_t { none, for_review, for_elements };

  /// Why `take_inputs` stopped before the end of the call, if it did.
  [[nodiscard]] Pause pause() const { return pause_; }

  // Whatever these throw leaves the checker failed.
  /// It pauses for a review once so many records have been pushed in all.
  Outcome take_inputs(std::uint64_t review_at);
  Outcome catch_up();
  Outcome drain();
  Outcome settle();
  Outcome drop(const base::Element& element);

  /// As Timeline::judge_suspects_before_pause.
  Outcome judge_suspects_before_pause(Time system, Time newest_at_start);

  /// Gives these refusals, and counts them.
  Outcome refuse(std::vector<Refusal> refusals);

  /// After the clock was set back: refuses what was ahead of it, and takes the records that had been in question.
  Outcome go_on_after_rewind(std::vector<Refusal> refusals);

  /// For records that were refused before they reached this checker, so that ids and counts go on from them.
  void count_refused(std::uint64_t pushed, std::uint64_t refused);
  [[nodiscard]] std::uint64_t pushed() const { return intake_.pushed(); }

  /// Since the checker was made or restored.
  [[nodiscard]] state::Coverage coverage() const;
  [[nodiscard]] std::vector<Unfilled> unfilled() const;

  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const base::Tuning& tuning() const { return tuning_; }
  [[nodiscard]] store::Stores& stores() { return stores_; }
  [[nodiscard]] timeline::Timeline& timeline() { return timeline_; }
  [[nodiscard]] Delivery& delivery() { return delivery_; }
  [[nodiscard]] const Delivery& delivery() const { return delivery_; }
  [[nodiscard]] std::vector<Violation> violations() const;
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
  void start_resolving();
  void drain_alarms();
  Outcome resolve(bool has_stepped);
  [[nodiscard]] Stats own_stats() const;

  /// Puts a name to what the work throws.
  void guarded(const std::function<void()>& work);
  Outcome run(const auto& take_one, bool draining = false);
  void check_part(const std::function<void()>& fill_next_part);
  void deliver_from_columns();
  [[nodiscard]] std::vector<ops::LinkEvent> standing(std::uint32_t constraint) const;

  Rules rules_;
  const plan::Plan& plan_;
  base::Tuning tuning_;
  Options options_;
  store::Stores stores_;
  expr::Externs externs_;
  ops::ExecutionContext execution_;
  Operators operators_;
  timeline::Timeline timeline_;
  std::optional<resolve::Resolver> resolver_;
  std::unique_ptr<columns::ColumnEngine> columns_;
  Intake intake_;
  Pause pause_ = Pause::none;
  Delivery delivery_;
  Batch spare_batch_;
  Stats carried_;  // This is added to its own counts, after a restore or a reload.
  state::Coverage earlier_coverage_;
  std::vector<std::uint64_t> counters_at_start_;  // A restore or a reload counts the live records again.
};

}  // namespace infuse::runtime
