// The paper's context pool: it takes records, changes and the passing of time, and writes the steps that they make.
//
// In front of the contexts stand two guards against disorder. With `reorder`, everything waits until the newest time
// seen is that far past its own, and then goes in by time; input with no time of its own keeps its place in the stream.
// With `max_jump`, a record far ahead of the newest is refused before it can move anything.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "store/fed_contexts.hpp"
#include "store/managed_contexts.hpp"

namespace infuse::store {

class Pool {
 public:
  /// Refusals are appended to `refusals`, with their input's `index` unless that was held back.
  Pool(const language::Program& program, const std::vector<std::uint32_t>& shared, const Options& options,
       base::ElementStore& store, StepLog& log, plan::Externs& externs, std::vector<Refusal>& refusals);

  /// `timed` if the element has a time of its own.
  void push(base::OwnedElement element, bool timed, std::size_t index);
  void change(std::span<Edit> group, std::size_t index);
  void advance(Time time);
  void catch_up();
  void drain();

  [[nodiscard]] std::optional<Time> next_due() const;
  [[nodiscard]] Ledger& ledger() { return ledger_; }
  void add_to(Stats& stats) const;

 private:
  struct Held {
    base::OwnedElement record;  // null for a group
    bool timed;
    std::vector<Edit> group;
  };

  [[nodiscard]] bool is_behind() const { return reorder_ > Duration::zero() && ledger_.clock() < newest_; }
  void release_until(Time time);
  void note(std::optional<Refusal>&& refusal, std::optional<std::size_t> index);

  Ledger ledger_;
  FedContexts fed_;
  ManagedContexts managed_;
  std::vector<Refusal>& refusals_;
  Duration reorder_;
  std::optional<Duration> max_jump_;
  Time newest_ = no_time;
  std::multimap<Time, Held> held_;
};

}  // namespace infuse::store
