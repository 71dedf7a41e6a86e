#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <infuse/summary.hpp>

#include "window/computed_fields.hpp"
#include "window/delta_writer.hpp"
#include "window/newest.hpp"
#include "window/timers.hpp"

namespace infuse::window {

/// The windows that pushed records enter, and the clock.
class FedContexts {
 public:
  /// Unless it `follows_records`, only `advance` moves the clock.
  FedContexts(const plan::ElementLayouts& layouts, DeltaWriter& writer, ComputedFields& computed, bool follows_records);

  [[nodiscard]] bool follows_records() const { return follows_records_; }

  /// Moves the clock, unless it is there already, and makes a step of each instant that falls due on the way. `mover`
  /// is the record that brought the time, or null.
  void advance(Time time, const base::Element* mover);

  // These are the parts of `Timeline::push_record`. All but `enter_passed` are in fed_contexts_inline.hpp.

  /// As `advance`, for a time that is later than the clock.
  inline void move_clock(Time time, const base::Element* mover);

  /// Works out the computed fields, which may replace the element, and refuses it if it is too late or has no room.
  inline std::optional<Refusal> accept(base::Element*& element, const plan::ElementLayout& layout);

  /// The ordinary contexts are those that are not declared `passed`.
  inline void enter_ordinary_contexts(base::Element* element, const plan::ElementLayout& layout);
  void enter_passed(base::Element* element, const plan::ElementLayout& layout);

  /// The momentary group is what a variable over a record type ranges over. It holds each record for one step.
  inline void leave_momentary_group(base::Element* element, std::uint32_t number);
  /// The look-ahead group is a momentary one too. A record enters it once its look-ahead terms are filled in.
  void enter_look_ahead_group(base::Element* element, const plan::ElementLayout& layout);

  /// Takes a pushed or a managed element out of the views, and out of the passed contexts if it had passed.
  void drop(base::Element* element, const plan::ElementLayout& layout, bool had_passed);

  // After a restore or a reload, each live element is marked and shortlisted, by arrival, and then each is readmitted.
  // So one that a `keep last` has no room for never enters it.
  using Known = std::map<std::uint32_t, std::span<const std::uint64_t>>;  ///< The arrivals in some window groups.
  void shortlist(base::Element* element, const plan::ElementLayout& layout, const Known& known);
  void readmit(base::Element* element, const plan::ElementLayout& layout);

  [[nodiscard]] std::vector<std::uint64_t> newest_in(std::uint32_t window_group) const {
    return window_groups_[window_group].newest->members();
  }
  [[nodiscard]] Value mover() const { return mover_; }
  void set_mover(Value id) { mover_ = base::is_text(id) ? Value{mover_text_.assign(base::text(id))} : id; }
  void set_mover(Value id, std::optional<std::uint64_t> tag) {
    set_mover(id);
    mover_tag_ = tag;
  }

  [[nodiscard]] std::optional<Time> next_due() const;
  [[nodiscard]] std::uint64_t late() const { return late_; }
  [[nodiscard]] std::uint64_t missed() const { return missed_; }
  [[nodiscard]] const TooLate& too_late() const { return too_late_; }
  void resume_too_late(const TooLate& earlier) { too_late_ = earlier; }

  /// While no record can be late, nobody asks what has left, so that is not noted. Afterwards anything may have left.
  void expect_order(bool is_expected);
  [[nodiscard]] bool expects_order() const { return expects_order_; }

  /// Takes over what a state leaves out, from the contexts that had the same rules until now.
  void continue_from(const FedContexts& earlier) {
    expects_order_ = earlier.expects_order_;
    mover_tag_ = earlier.mover_tag_;
  }

  /// They are in the order of `ElementLayouts::departure_logs`.
  [[nodiscard]] std::span<DepartureLog> departure_logs() { return departure_logs_; }
  [[nodiscard]] std::span<const DepartureLog> departure_logs() const { return departure_logs_; }

  /// Whether a context with an `after` has yet to take it.
  [[nodiscard]] bool is_awaited(const base::Element& element, const plan::ElementLayout& layout) const;

 private:
  struct WindowGroup {
    const plan::WindowGroup& plan;
    const DeltaLog::MarkWord* mark_words;
    std::optional<Duration> only_keep;  // It is set if the window has nothing but a `keep`.
    std::size_t entries = 0;            // These two are the numbers of its queues of timers.
    std::size_t exits = 0;
    std::unique_ptr<Newest> newest;
  };

  std::size_t add_window_groups();
  void fall_due_one_by_one();
  inline void fire(const Timer& timer);
  std::optional<Refusal> finish(base::Element*& element, const plan::ElementLayout& layout);
  std::optional<Refusal> screen(base::Element& element, const plan::ElementLayout& layout);
  bool misses_every_context(base::Element& element, const plan::ElementLayout& layout);
  void note_miss(base::Element& element, std::uint32_t number);
  void note_missed_partners(base::Element& element, const plan::ElementLayout& layout);
  void note_too_late(base::Element& element, bool was_for_a_resolved_constraint);
  inline void note_departure(const WindowGroup& window_group, const base::Element& element, Time time);
  [[nodiscard]] Refusal refuse_as_late(const base::Element& element) const;
  [[nodiscard]] bool would_add_one(const base::Element& element, const plan::ElementLayout& layout, bool passes) const;
  [[nodiscard]] bool is_over(std::uint32_t number, const base::Element& element) const;
  inline void arrive(std::uint32_t number, base::Element* element);
  void arrive_otherwise(std::uint32_t number, base::Element* element);
  void remember(base::Element* element, const plan::ElementLayout& layout);
  void arrive_among_newest(std::uint32_t number, base::Element* element);
  void enter_among_newest(std::uint32_t number, base::Element* element);

  const plan::ElementLayouts& layouts_;
  DeltaWriter& writer_;
  ComputedFields& computed_;
  bool follows_records_;
  std::vector<WindowGroup> window_groups_;
  Timers timers_;
  std::vector<Timer> due_;

  // The id of the record that last moved the clock; missing if `advance` did.
  Value mover_;
  std::string mover_text_;
  std::optional<std::uint64_t> mover_tag_;

  std::uint64_t late_ = 0;
  std::uint64_t missed_ = 0;
  std::vector<DepartureLog> departure_logs_;
  bool expects_order_ = false;
  TooLate too_late_;
  std::uint64_t last_too_late_ = 0;  // The arrival of the record that was counted last.
};

}  // namespace infuse::window
