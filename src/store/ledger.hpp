#pragma once

#include <bit>
#include <optional>
#include <vector>

#include <infuse/options.hpp>

#include "plan/plan.hpp"
#include "store/log.hpp"
#include "store/step_counts.hpp"
#include "store/store.hpp"

namespace infuse::store {

/// Turns entries and exits into deltas, and says where one step ends. Fed and managed contexts both go through this.
///
/// An element is live while some cohort holds it. After that the log may still name it, so it is kept until the
/// operators have run.
class Ledger {
 public:
  Ledger(const plan::Plan& plan, const Options& options, Log& log)
      : steps_(options.steps),
        max_live_(options.max_elements),
        log_(log),
        counts_(plan.layouts.contexts.size(), plan.context_sets) {}

  [[nodiscard]] Steps steps() const { return steps_; }
  [[nodiscard]] const StepCounts& counts() const { return counts_; }
  [[nodiscard]] std::size_t live() const { return live_; }
  [[nodiscard]] std::optional<std::size_t> max_live() const { return max_live_; }
  [[nodiscard]] bool has_room_for(std::size_t more) const { return !max_live_ || live_ + more <= *max_live_; }

  /// The instant of the steps that follow.
  [[nodiscard]] Time clock() const { return clock_; }
  void set_clock(Time time) { clock_ = time; }

  void stamp(base::Element& element) { element.arrival = ++arrivals_; }

  /// For a cohort that it enters now or later.
  void hold(base::Element* element) { live_ += element->holds++ == 0 ? 1 : 0; }

  void enter(const plan::Cohort& cohort, const base::Element* element) { write(cohort, element, true); }

  void leave(const plan::Cohort& cohort, base::Element* element) {
    write(cohort, element, false);
    if (--element->holds != 0) return;
    --live_;
    retire(element);
  }

  /// Takes over an element that no cohort holds.
  void retire(base::Element* element) { retired_.push_back(element); }
  [[nodiscard]] std::size_t retired() const { return retired_.size(); }

  /// After each single entry, exit or replacement.
  void end_change() {
    if (steps_ == Steps::change) step();
  }

  /// After a record, a group or an instant, which is a step even if it changed nothing.
  void end_step() {
    if (steps_ == Steps::record || !stepped_) step();
    stepped_ = false;
  }

  /// When the log is sealed, and then when the operators have read that part.
  void seal_retired() { std::swap(retired_, sealed_); }
  void recycle_sealed(Stores& stores) {
    for (base::Element* element : sealed_) stores.recycle(element);
    sealed_.clear();
  }

 private:
  void write(const plan::Cohort& cohort, const base::Element* element, bool enters) {
    for (const auto& [offset, mask, marks] : cohort.bits) {
      for (std::uint64_t bits = *element->words(offset) & mask; bits != 0; bits &= bits - 1) {
        const plan::Mark& mark = marks[std::countr_zero(bits)];
        counts_.note(mark.context);
        for (const plan::Reader& reader : mark.readers) log_.write(reader, element, enters);
      }
    }
  }

  void step() {
    log_.end_step(clock_);
    counts_.end_step();
    stepped_ = true;
  }

  Steps steps_;
  std::optional<std::size_t> max_live_;
  Log& log_;
  StepCounts counts_;
  Time clock_ = no_time;
  std::vector<base::Element*> retired_;
  std::vector<base::Element*> sealed_;
  std::uint64_t arrivals_ = 0;
  std::size_t live_ = 0;
  bool stepped_ = false;
};

}  // namespace infuse::store
