// The paper's context pool: it takes elements, edits and the passing of time, and logs the steps that they make.
//
// In front of the contexts stand two guards against disorder. With `reorder`, everything waits until the newest time
// seen is that far past its own, and then goes in by time; input with no time of its own keeps its place in the stream.
// With `max_jump`, a record far ahead of the newest is refused before it can move anything.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "store/custody.hpp"

namespace infuse::store {

class Timeline {
 public:
  Timeline(const language::Program& program, const plan::Plan& plan, const Options& options, std::size_t shards,
           std::size_t steps_per_part, Stores& stores, expr::Externs& externs);

  /// Before any input, if records are to get verdicts.
  void resolve_with(Judge& judge, const language::Program& program, const plan::Layouts& layouts) {
    custody_.emplace(program, layouts, ledger_, fed_, managed_, judge);
    guarded_ = true;
  }

  /// Takes one or more elements off the front, and counts them in `index`, which is for a refusal.
  void push(std::span<base::Element* const>& elements, const plan::Layout& layout, std::size_t& index);

  void change(std::span<const Edit> group, std::size_t index);
  void advance(Time time);
  void catch_up();
  [[nodiscard]] std::optional<Custody>& custody() { return custody_; }

  /// After catching up, moves the clock to the next instant that is due, or else to `other`. False if there is neither.
  bool drain_one(std::optional<Time> other = std::nullopt);

  void note(std::optional<Refusal>&& refusal, std::optional<std::size_t> index) {
    if (!refusal) return;
    refusals_.emplace_back(std::move(*refusal)).index = index;
    ++refused_;
  }

  /// Since the caller last emptied it.
  [[nodiscard]] std::vector<Refusal>& refusals() { return refusals_; }

  /// `other` is when something else is due, by the clock.
  [[nodiscard]] std::optional<Time> next_due(std::optional<Time> other) const;
  [[nodiscard]] ComputedFields& computed() { return computed_; }
  [[nodiscard]] Ledger& ledger() { return ledger_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  void add_to(Stats& stats) const;

 private:
  struct Held {
    base::Element* record;  // null for a group
    const plan::Layout* layout;
    std::vector<Edit> group;
  };

  [[nodiscard]] bool is_behind() const { return reorder_ > Duration::zero() && ledger_.clock() < newest_; }
  void push_guarded(base::Element* element, const plan::Layout& layout, std::size_t index);
  std::optional<Refusal> push_one(base::Element* element, const plan::Layout& layout);
  void release_until(Time time);
  void move_clock(Time time) { custody_ ? custody_->advance(time) : fed_.advance(time); }
  std::optional<Refusal> apply(std::span<const Edit> group) {
    return custody_ ? custody_->change(group) : managed_.apply(group);
  }
  [[nodiscard]] std::optional<Time> first_timer() const { return custody_ ? custody_->next_due() : fed_.next_due(); }

  Ledger ledger_;
  ComputedFields computed_;
  FedContexts fed_;
  ManagedContexts managed_;
  std::optional<Custody> custody_;
  Duration reorder_;
  std::optional<Duration> max_jump_;
  bool guarded_;
  Time newest_ = no_time;  // only kept up with every record where it is guarded
  std::multimap<Time, Held> held_;
  std::vector<Refusal> refusals_;
  std::uint64_t refused_ = 0;
};

}  // namespace infuse::store
