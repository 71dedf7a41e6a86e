#pragma once

#include <cassert>
#include <span>

#include <infuse/options.hpp>

#include "window/delta_log.hpp"

namespace infuse::window {

/// The element's own time. Its layout must have a time field.
inline Time time_of(const base::Element& element, const plan::ElementLayout& layout) {
  assert(layout.time_field);
  return Time{Duration{base::whole(element.values()[*layout.time_field])}};
}

/// Turns entries and exits into deltas, and says where one step ends. Fed and managed contexts both go through this.
///
/// An element is live while some window group or table of last values holds it. After that the log may still name it,
/// so it is kept until the operators have run.
class DeltaWriter {
 public:
  DeltaWriter(const plan::Plan& plan, const Options& options, std::size_t shards, std::size_t steps_per_part)
      : steps_(options.steps), max_live_(options.max_elements.value_or(SIZE_MAX)), log_(plan, shards, steps_per_part) {}

  [[nodiscard]] Steps steps() const { return steps_; }
  [[nodiscard]] DeltaLog& log() { return log_; }
  [[nodiscard]] const DeltaLog& log() const { return log_; }
  [[nodiscard]] std::size_t live() const { return live_; }
  [[nodiscard]] std::size_t max_live() const { return max_live_; }
  [[nodiscard]] bool has_room_for(std::size_t more) const { return live_ + more <= max_live_; }

  /// The instant of the steps that follow.
  [[nodiscard]] Time clock() const { return clock_; }
  void set_clock(Time time) {
    assert(time >= clock_);
    if (clock_ == no_time) first_clock_ = time;
    clock_ = time;
  }

  [[nodiscard]] std::uint64_t arrivals() const { return arrivals_; }

  /// So many records have been checked as columns.
  void count_arrivals(std::size_t count) { arrivals_ += count; }

  /// It is called before any step.
  void resume(Time clock, std::uint64_t arrivals, std::uint64_t steps) {
    set_clock(clock);
    arrivals_ = arrivals;
    log_.count_from(steps);
  }

  /// Makes one step of all these changes, even under Steps::change.
  void in_one_step(const auto& changes) {
    const Steps usual = std::exchange(steps_, Steps::record);
    changes();
    end_step();
    steps_ = usual;
  }

  const LogPart& seal() { return log_.seal(first_clock_, clock_); }

  void stamp(base::Element& element, const plan::ElementLayout& layout) {
    element.arrival = ++arrivals_;
    element.time = layout.time_field ? time_of(element, layout) : clock_;
  }

  /// Keeps the element live, for a window group that it enters now or later, a table of last values or a verdict.
  void retain(base::Element* element) {
    assert(element->retainers < UINT16_MAX);
    live_ += element->retainers == 0 ? 1 : 0;
    ++element->retainers;
  }

  [[gnu::always_inline]] void enter(const DeltaLog::MarkWord* window_group, const base::Element* element) {
    log_.write(window_group, element, true);
  }

  [[gnu::always_inline]] void leave(const DeltaLog::MarkWord* window_group, base::Element* element) {
    log_.write(window_group, element, false);
    release(element);
  }

  [[gnu::always_inline]] void release(base::Element* element) {
    assert(element->retainers > 0 && live_ > 0);
    --element->retainers;
    live_ -= element->retainers == 0 ? 1 : 0;
    retire_unless_retained(element);
  }

  void retire_unless_retained(base::Element* element) { retired_.append(element, element->retainers == 0); }

  /// It is called after each single entry, exit or replacement.
  void end_change() {
    if (steps_ == Steps::change) step();
  }

  /// It is called after a record, a group or an instant, which is a step even if it changed nothing.
  void end_step() {
    if (steps_ == Steps::record || !stepped_) step();
    stepped_ = false;
  }

  /// The elements that have been retired since the last time. They are free once the operators have read this part.
  std::span<base::Element* const> seal_retired() { return retired_.seal(); }

 private:
  void step() {
    log_.end_step(clock_);
    stepped_ = true;
  }

  Steps steps_;
  std::size_t max_live_;
  DeltaLog log_;
  Time clock_ = no_time;
  Time first_clock_ = no_time;
  DoubleBuffer<base::Element*> retired_;
  std::uint64_t arrivals_ = 0;
  std::size_t live_ = 0;
  bool stepped_ = false;
};

}  // namespace infuse::window
