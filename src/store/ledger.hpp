#pragma once

#include <optional>
#include <vector>

#include <infuse/options.hpp>

#include "store/newest.hpp"
#include "store/step_log.hpp"

namespace infuse::store {

/// Who is in which context, and where one step ends. Fed and managed contexts both make their changes through this.
///
/// An element is live while it holds a slot in some context. After that the log may still name it, so it is kept until
/// the engines have run.
class Ledger {
 public:
  Ledger(std::size_t contexts, const Options& options, base::ElementStore& store, StepLog& log)
      : contexts_(contexts), steps_(options.steps), max_live_(options.max_elements), store_(store), log_(log) {}
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  ~Ledger() {
    for (const Context& context : contexts_) {
      for (base::Element* element : context.holders) {
        if (element && --element->holds == 0) element->release();
      }
    }
    for (const auto* retired : {&retired_, &sealed_}) {
      for (const base::Element* element : *retired) element->release();
    }
  }

  [[nodiscard]] Steps steps() const { return steps_; }
  [[nodiscard]] std::size_t live() const { return live_; }
  [[nodiscard]] std::optional<std::size_t> max_live() const { return max_live_; }
  [[nodiscard]] bool has_room_for(std::size_t more) const { return !max_live_ || live_ + more <= *max_live_; }

  /// The instant of the steps that follow.
  [[nodiscard]] Time clock() const { return clock_; }
  void set_clock(Time time) { clock_ = time; }

  void stamp(base::Element& element) { element.arrival = ++arrivals_; }

  /// Gives the element its slot in a context, which it may enter now or later.
  Member reserve(std::uint32_t context, base::Element* element) {
    auto& [holders, free_slots] = contexts_[context];
    if (element->holds++ == 0) ++live_;
    if (free_slots.empty()) {
      holders.push_back(element);
      return {element, static_cast<base::Slot>(holders.size() - 1)};
    }
    const base::Slot slot = free_slots.back();
    free_slots.pop_back();
    holders[slot] = element;
    return {element, slot};
  }

  void enter(std::uint32_t context, Member member) { log_.write(member.element, context, member.slot, true); }

  /// The slot is free from the next step on, since another element may yet enter in this one.
  void leave(std::uint32_t context, Member member) {
    vacated_.emplace_back(context, member.slot);
    release(context, member);
  }

  /// In a step of things falling due, which reserves no slots.
  void expire(std::uint32_t context, Member member) {
    contexts_[context].free_slots.push_back(member.slot);
    release(context, member);
  }

  /// Takes over an element that no context holds.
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

  /// When the log is sealed, and then when the engines have read that part.
  void seal_retired() { std::swap(retired_, sealed_); }
  void recycle_sealed() {
    for (base::Element* element : sealed_) store_.recycle(element);
    sealed_.clear();
  }

 private:
  struct Context {
    std::vector<base::Element*> holders;  // by slot
    std::vector<base::Slot> free_slots;
  };

  void release(std::uint32_t context, Member member) {
    log_.write(member.element, context, member.slot, false);
    contexts_[context].holders[member.slot] = nullptr;
    if (--member.element->holds != 0) return;
    --live_;
    retire(member.element);
  }

  void step() {
    log_.end_step(clock_);
    stepped_ = true;
    for (const auto& [context, slot] : vacated_) contexts_[context].free_slots.push_back(slot);
    vacated_.clear();
  }

  std::vector<Context> contexts_;
  Steps steps_;
  std::optional<std::size_t> max_live_;
  base::ElementStore& store_;
  StepLog& log_;
  Time clock_ = no_time;
  std::vector<std::pair<std::uint32_t, base::Slot>> vacated_;
  std::vector<base::Element*> retired_;
  std::vector<base::Element*> sealed_;
  std::uint64_t arrivals_ = 0;
  std::size_t live_ = 0;
  bool stepped_ = false;
};

}  // namespace infuse::store
