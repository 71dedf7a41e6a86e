// The paper's context pool: it takes elements, edits and the passing of time, and logs the steps that they make.
//
// In front of the contexts stand two guards against disorder. With `reorder`, everything waits until the newest time
// seen is that far past its own, and then goes in by time; input with no time of its own keeps its place in the stream.
// With `max_jump`, a record far ahead of the newest is refused before it can move anything. With the
// application's clock, no record is the newest, and so one that is ahead waits in the same way.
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
  void resolve_with(Judge& judge) {
    custody_.emplace(program_, layouts_, ledger_, fed_, managed_, judge);
    guarded_ = true;
  }

  /// Takes one or more elements off the front, and counts them in `index`, which is for a refusal.
  void push(std::span<base::Element* const>& elements, const plan::Layout& layout, std::size_t& index);

  void change(std::span<const Edit> group, std::size_t index);
  void advance(Time time);

  /// Lets in all that waits. What is ahead of the application's clock comes early, unless it `moves_clock`.
  void catch_up(bool moves_clock = false);

  /// For the input up to the next time: a jump is measured from no earlier than `now`, and its times are noted.
  void listen(Time now) { jump_base_ = now, heard_ = no_time, listens_ = true; }

  /// The newest time since then that moved the clock, or would have if that had not run ahead.
  [[nodiscard]] std::optional<Time> heard() const { return unless_unset(heard_); }

  /// Between calls. `gone` is left empty.
  [[nodiscard]] Contents contents() const;

  void retag_waiting(const std::function<std::uint64_t(std::uint64_t)>& new_tag);

  /// Before any input, and after `resolve_with` if there are holds. The elements are its stores', and not yet marked.
  void resume(const Contents& contents, std::uint64_t earlier_steps, bool makes_step);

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
  [[nodiscard]] std::size_t waiting() const { return held_.size(); }
  [[nodiscard]] const detail::Misses& misses() const { return fed_.misses(); }

  /// Between calls, the records that a context with an `after` has yet to take.
  [[nodiscard]] std::size_t awaited() const;
  [[nodiscard]] Duration reorder() const { return reorder_; }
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

  [[nodiscard]] std::size_t type_of(const base::Element& element) const {
    return static_cast<std::size_t>(element.record - program_.records.data());
  }
  void resume_verdict(base::Element* element, std::span<const Contents::Hold>& holds);
  void shortlist(const Contents& contents);
  void resume_managed(const Contents& contents);
  void resume_memories(const Contents& contents);
  void resume_waiting(const Contents& contents);

  [[nodiscard]] bool is_too_far_ahead(Time time) const {
    return max_jump_ && newest_ != no_time && time - std::max(newest_, jump_base_) > *max_jump_;
  }
  void refuse_as_ahead(base::Element* element, Time time, std::optional<std::size_t> index);
  void let_in_first();
  [[nodiscard]] bool is_behind() const { return reorder_ > Duration::zero() && ledger_.clock() < newest_; }
  void push_guarded(base::Element* element, const plan::Layout& layout, std::size_t index);
  std::optional<Refusal> push_one(base::Element* element, const plan::Layout& layout);
  void release_until(Time time);
  void move_clock(Time time) { custody_ ? custody_->advance(time) : fed_.advance(time); }
  std::optional<Refusal> apply(std::span<const Edit> group) {
    return custody_ ? custody_->change(group) : managed_.apply(group);
  }
  [[nodiscard]] std::optional<Time> first_timer() const { return custody_ ? custody_->next_due() : fed_.next_due(); }

  const language::Program& program_;
  const plan::Layouts& layouts_;
  Stores& stores_;
  expr::Scope scope_;
  Ledger ledger_;
  ComputedFields computed_;
  FedContexts fed_;
  ManagedContexts managed_;
  std::optional<Custody> custody_;
  Duration reorder_;
  std::optional<Duration> max_jump_;
  bool guarded_;
  Time newest_ = no_time;  // only kept up with every record where it is guarded
  bool listens_ = false;
  Time heard_ = no_time;
  Time jump_base_ = no_time;
  std::multimap<Time, Held> held_;
  std::vector<Refusal> refusals_;
  std::uint64_t refused_ = 0;
};

}  // namespace infuse::store
