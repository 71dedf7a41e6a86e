// Checks records a batch of columns at a time, while they come in order of time. It then stands in for the windows, the
// delta log and the operators, and gives the delivery the very steps and events that those would.
//
// A record has no element, timer or delta here. Whatever is kept for a key is in an array, under the key's id.
#pragma once

#include "base/tuning.hpp"
#include "columns/computed_columns.hpp"
#include "columns/constraints.hpp"
#include "columns/departures.hpp"
#include "columns/good_records.hpp"
#include "columns/verdict_groups.hpp"
#include "ops/link.hpp"
#include "resolve/pending_results.hpp"
#include "state/contents.hpp"

namespace infuse::columns {

class ColumnEngine {
 public:
  /// What it shares with the rest of its pipeline.
  struct Surroundings {
    const language::Program& program;
    const plan::Plan& plan;
    const base::Tuning& tuning;
    store::Store& store;
    window::FedContexts& fed;
    window::ComputedFields& computed;
    ForEachAlarmKey for_each_alarm_key;
    bool notes_passes;  ///< Every record's verdict is to be delivered.
    bool groups_verdicts;
  };

  /// Takes the events of one step.
  using Deliver = std::function<void(std::span<const ops::LinkEvent* const> events)>;

  explicit ColumnEngine(Surroundings surroundings);

  /// Takes over the live records of a state, which are elements of its store, in order of time. It returns false if
  /// they turn out to be crowded, and must not be used after that.
  bool load(const state::Contents& contents);

  /// It is called once after `load`, when the alarms have their keys.
  void watch_alarms();

  /// The most rows that the next batch may have.
  [[nodiscard]] std::size_t room() const;

  /// The inputs are sound pushes with consecutive rows, in order of time, and none is older than the clock.
  void push(const store::Chunk& chunk, std::span<const store::Input> inputs, std::uint64_t first_number,
            std::uint64_t first_arrival);
  void advance(Time time);

  /// After either of those, there are steps to deliver before anything else may happen.
  [[nodiscard]] bool has_steps() const { return has_steps_; }
  void add_steps_to(window::LogPart& part);
  [[nodiscard]] resolve::PendingResults& verdicts() { return verdicts_; }
  void deliver(const Deliver& deliver);

  /// So many rows have one key, or lie so close together, that the join's R-trees would do better.
  [[nodiscard]] bool is_crowded() const { return is_crowded_; }
  [[nodiscard]] std::size_t rows_when_last_counted() const { return live_rows_; }

  [[nodiscard]] std::optional<Time> next_due() { return parts_->constraints.next_due(); }
  [[nodiscard]] std::uint64_t steps_of(std::size_t context_set) const { return step_counts_[context_set]; }

  // These are called between the checker's calls.
  [[nodiscard]] std::size_t count_live();
  /// It makes an element of each live row.
  [[nodiscard]] std::vector<base::Element*> live();
  /// It follows `live`, and gives the rows that one table of `previous` holds.
  [[nodiscard]] state::Arrivals remembered_by(std::size_t lookback);
  /// It gives those of one constraint or else of all, in order, as if they were raised now.
  [[nodiscard]] std::vector<ops::LinkEvent> standing(std::optional<std::uint32_t> constraint);

 private:
  /// All that depends on the ids of keys. It is made anew when too many of those are no longer in use.
  struct Parts {
    Parts(const Surroundings& surroundings, Rows& rows, std::size_t first_lookback);

    ComputedColumns computed;
    Constraints constraints;
    Departures departures;
    std::optional<GoodRecords> good_records;
  };

  bool rebuild(bool may_give_up);
  void tidy();
  void compact();
  void end_batch(std::size_t rows);
  void note_pairs(std::size_t pairs, std::size_t rows);
  [[nodiscard]] ops::Link link_of(Blamed blamed);
  [[nodiscard]] std::size_t series() const;

  Surroundings surroundings_;
  std::size_t first_lookback_;
  WindowSet lookbacks_ = 0;
  Rows rows_;
  VerdictGroups verdict_groups_;
  std::optional<Parts> parts_;

  std::int64_t clock_ = long_ago;
  std::size_t live_rows_ = 0;  // It is as of the last compaction.
  std::size_t key_ids_at_start_ = 0;
  std::size_t batch_limit_ = 1;  // With pairs, batches start small, in case they turn out to be crowded.
  std::int64_t spare_pairs_ = 0;
  bool is_crowded_ = false;
  bool has_steps_ = false;
  std::vector<std::uint64_t> step_counts_;

  std::vector<window::Delta> traced_;
  resolve::PendingResults verdicts_;
  std::vector<ops::LinkEvent> events_;
  std::vector<const ops::LinkEvent*> event_pointers_;
};

}  // namespace infuse::columns
