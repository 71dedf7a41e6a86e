// The paper's context pool: it takes elements, edits and the passing of time, and logs the steps that they make.
//
// In front of the contexts stand two guards against disorder. With `reorder`, everything waits until the newest time
// seen is that far past its own, and then goes in by time; input with no time of its own keeps its place in the stream.
// With `max_jump`, a record far ahead of the newest waits until later ones show whether its time is right. With the
// application's clock, no record is the newest, so one that is ahead waits for its time, or is refused if that is far
// off.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "columns/column_engine.hpp"
#include "resolve/resolver.hpp"
#include "store/refusals.hpp"
#include "window/jump_guard.hpp"
#include "window/managed_contexts.hpp"

namespace infuse::timeline {

class Timeline {
 public:
  Timeline(const language::Program& program, const plan::Plan& plan, const Options& options, std::size_t shards,
           std::size_t steps_per_part, store::Stores& stores, expr::Externs& externs);

  /// Before any input, if records are to get verdicts.
  void resolve_with(resolve::Resolver* resolver) { resolver_ = resolver; }

  // These are in timeline_columns.cpp.

  /// Before any input. The engine then takes the place of the windows, and gets records only through `push_columns`.
  void use_columns(columns::ColumnEngine& engine) { columns_ = &engine; }

  /// Whether the column operators could take over now, as far as time goes.
  [[nodiscard]] bool is_in_order() const;

  /// Whether the column operators can take a record of this time next. One that is late or suspect needs an element.
  [[nodiscard]] bool fits_columns(Time time) const;

  /// Takes as many of these pushes, which have consecutive rows, as fit. The first must. It returns how many that were.
  std::size_t push_columns(const store::Chunk& chunk, std::span<const store::Input> inputs, std::uint64_t first_number);

  /// Takes over what a state leaves out, from the timeline that had the same rules until now.
  void continue_from(const Timeline& earlier);

  /// Takes one or more elements off the front, and counts them in `index`, which is for a refusal.
  void push(std::span<base::Element* const>& elements, const plan::ElementLayout& layout, std::size_t& index);

  void change(std::span<const window::Edit> group, std::size_t index);
  void advance(Time time);

  /// Lets in all that waits. What is ahead of the application's clock comes early, unless it `moves_clock`.
  void catch_up(bool moves_clock = false);

  [[nodiscard]] window::JumpGuard& jump_guard() { return jump_guard_; }
  [[nodiscard]] const window::JumpGuard& jump_guard() const { return jump_guard_; }

  /// The newest time that a record or an advance has brought.
  [[nodiscard]] Time newest() const { return std::max(newest_, writer_.clock()); }

  /// The newest time of a believed record since the last call, even if the clock had run ahead of it.
  Time take_heard() { return std::exchange(heard_, window::no_time); }

  /// The input has ended. If the records that are far behind are then enough, the clock must be set back.
  void judge_far_behind_at_end();

  /// A run is about to end and leave its suspects to the next. This judges those that need no more records.
  void judge_suspects_before_pause(Time system, Time newest_at_start);

  /// The time to set the clock back to, if the first record has turned out to be wrong. Later records wait meanwhile.
  [[nodiscard]] std::optional<Time> wanted_rewind() const;

  /// After the clock was set back, the records that were in question are taken out and offered again, in turn.
  std::deque<base::Element*> take_far_behind() { return std::exchange(far_behind_, {}); }
  void offer_again(base::Element* element);

  /// It is called between the checker's calls, and leaves `gone` empty.
  [[nodiscard]] state::Contents contents() const;

  void retag_waiting(const std::function<std::uint64_t(std::uint64_t)>& new_tag);

  /// Before any input, and after `resolve_with` if there are holds. The elements are its stores', and not yet marked.
  void resume(const state::Contents& contents, std::uint64_t earlier_steps, bool makes_step);

  /// The input has ended, so every record that waits for the records after it is judged on what there is.
  void end_all_waits() { end_waits_until(window::never); }

  /// After `resume` and its step, this judges the records that the new rules give nothing more to wait for.
  void end_lapsed_waits();

  /// After catching up, moves the clock to the next instant that is due, or else to `other`. False if there is neither.
  bool drain_one(std::optional<Time> other = std::nullopt);

  void note(std::optional<Refusal>&& refusal, std::optional<std::size_t> index) {
    if (!refusal) return;
    refusal->index = index;
    refusals_.push_back({std::move(*refusal), writer_.log().steps_in_part(),
                         resolver_ ? resolver_->verdicts_in_part() : 0, writer_.clock()});
    ++refused_;
  }

  /// Those of the part that is being sealed.
  std::vector<store::PlacedRefusal> take_refusals() { return std::exchange(refusals_, {}); }

  /// `other` is when something else is due, by the clock.
  [[nodiscard]] std::optional<Time> next_due(std::optional<Time> other) const;
  [[nodiscard]] std::size_t waiting() const { return waiting_.size() + suspects(); }
  [[nodiscard]] std::size_t suspects() const { return suspects_.size() + far_behind_.size(); }

  /// Whether the part of the log that is being written should end.
  [[nodiscard]] bool is_part_full() const {
    if (columns_ != nullptr) return columns_->has_steps();
    return writer_.log().is_full() || (resolver_ && resolver_->is_full());
  }

  [[nodiscard]] window::FedContexts& fed() { return fed_; }
  [[nodiscard]] const window::FedContexts& fed() const { return fed_; }
  [[nodiscard]] window::ManagedContexts& managed() { return managed_; }
  [[nodiscard]] const window::ManagedContexts& managed() const { return managed_; }

  /// Between calls, the records that a context with an `after` has yet to take.
  [[nodiscard]] std::size_t awaited() const;
  [[nodiscard]] Duration reorder() const { return reorder_; }
  [[nodiscard]] std::optional<Duration> max_jump() const { return max_jump_; }
  [[nodiscard]] window::ComputedFields& computed() { return computed_; }
  [[nodiscard]] window::DeltaWriter& writer() { return writer_; }
  [[nodiscard]] const window::DeltaWriter& writer() const { return writer_; }
  void add_to(Stats& stats) const;

 private:
  struct Waiting {
    base::Element* record;  // It is null for a group.
    const plan::ElementLayout* layout;
    std::vector<window::Edit> group;
  };

  [[nodiscard]] const plan::ElementLayout& layout_of(const base::Element& element) const {
    return layouts_.types[type_of(element)];
  }
  [[nodiscard]] Time own_time(const base::Element& element) const {
    return window::time_of(element, layout_of(element));
  }
  [[nodiscard]] std::size_t type_of(const base::Element& element) const {
    return static_cast<std::size_t>(element.record - program_.records.data());
  }
  void resume_verdict(base::Element* element, std::span<const state::Contents::Hold>& holds);
  void shortlist(const state::Contents& contents);
  void resume_managed(const state::Contents& contents);
  void resume_last_values(const state::Contents& contents);
  void resume_forgotten(const state::Contents& contents);
  void resume_series(const state::Contents& contents);
  void resume_waiting(const state::Contents& contents);
  void resume_notes(const state::Contents& contents);
  void mark_again(base::Element* record);

  // These are in timeline_suspects.cpp.
  void offer(base::Element* element, std::optional<std::size_t> index);
  void believe(base::Element* element, std::optional<std::size_t> index);
  void believe_suspects_until(Time time);
  void refuse_suspects_after(Time time, std::string_view evidence);
  void judge_suspects(bool input_has_ended);
  void let_in_far_behind();

  [[nodiscard]] bool is_too_far_ahead_of_application(Time time) const;
  void refuse_as_ahead(base::Element* element, std::string_view limit, std::optional<std::size_t> index);
  void refuse_as_ahead_of_application(base::Element* element, std::optional<std::size_t> index);
  void let_in_first();
  [[nodiscard]] bool is_behind() const { return reorder_ > Duration::zero() && writer_.clock() < newest_; }
  [[nodiscard]] std::size_t count_believed_at_once(std::span<base::Element* const> elements,
                                                   const plan::ElementLayout& layout);
  void push_or_hold_back(base::Element* element, const plan::ElementLayout& layout, std::optional<std::size_t> index);
  std::optional<Refusal> push_one(base::Element* element, const plan::ElementLayout& layout);
  void release_until(Time time);
  std::optional<Refusal> apply(std::span<const window::Edit> group);

  void advance_columns(Time time);

  // These are in timeline_clock.cpp.
  void move_clock(Time time);
  void pass_time(Time time, const base::Element* mover);
  void end_waits_until(Time time);
  [[nodiscard]] std::optional<Time> first_instant_to_end() const;
  [[nodiscard]] std::optional<Time> first_timer(bool with_calendars) const;

  // These are in timeline_push.cpp.
  std::optional<Refusal> push_records(std::span<base::Element* const>& elements, const plan::ElementLayout& layout);
  inline std::optional<Refusal> push_record(base::Element* element, const plan::ElementLayout& layout);
  void end_overtaken_waits(const base::Element& newcomer, const plan::ElementLayout& layout);
  void wait_for_later_records(base::Element* element, const plan::ElementLayout& layout);
  void look_ahead(base::Element* element);
  inline void conclude(base::Element* element, const plan::ElementLayout& layout,
                       std::optional<std::uint32_t> momentary_group);
  inline void end_step();

  const language::Program& program_;
  const plan::ElementLayouts& layouts_;
  store::Stores& stores_;
  expr::Scope scope_;
  window::DeltaWriter writer_;
  window::ComputedFields computed_;
  window::FedContexts fed_;
  window::ManagedContexts managed_;
  resolve::Resolver* resolver_ = nullptr;  // It is null unless records get verdicts.
  columns::ColumnEngine* columns_ = nullptr;
  Duration reorder_;
  std::optional<Duration> max_jump_;
  bool may_hold_back_;             // With `reorder` or the application's clock, a record may have to wait for its turn.
  Time newest_ = window::no_time;  // It is updated for every record only if `may_hold_back_`.
  Time heard_ = window::no_time;   // `take_heard` gives it.
  window::JumpGuard jump_guard_;
  std::deque<base::Element*> suspects_;
  Time latest_suspect_ = Time::max();  // No suspect has a later time.
  std::deque<base::Element*> far_behind_;
  bool start_was_wrong_ = false;
  std::multimap<Time, Waiting> waiting_;
  std::vector<base::Element*> lapsed_;  // They are for `end_lapsed_waits`.
  std::vector<store::PlacedRefusal> refusals_;
  std::uint64_t refused_ = 0;
};

}  // namespace infuse::timeline
