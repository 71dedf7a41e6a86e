#pragma once

#include <optional>
#include <vector>

#include <infuse/outcome.hpp>

#include "plan/router.hpp"
#include "store/ledger.hpp"
#include "store/timers.hpp"

namespace infuse::store {

/// The contexts that pushed records enter, their windows, and the clock.
class FedContexts {
 public:
  /// `shared` says which context stands in for each; only those are kept.
  FedContexts(const language::Program& program, const std::vector<std::uint32_t>& shared, Ledger& ledger,
              plan::Externs& externs);

  /// `timed` if the element's time is its own, and not just the clock's.
  std::optional<Refusal> push(base::OwnedElement owned, bool timed);

  /// Makes a step of each instant that falls due on the way.
  void advance(Time time);
  void drain();

  [[nodiscard]] std::optional<Time> next_due() const;
  [[nodiscard]] std::uint64_t late() const { return late_; }
  [[nodiscard]] std::uint64_t missed() const { return missed_; }

 private:
  struct Context {
    language::Window window;
    std::uint32_t name_rank = 0;
    std::uint32_t stands_for = 0;
    Timers::Queue entries = 0;
    Timers::Queue exits = 0;
    std::optional<Newest> newest;
  };

  void move_clock(Time time);
  void fall_due();
  void fire(const Timer& timer);
  bool misses_every_context(const base::Element& element);
  [[nodiscard]] Refusal refuse_as_late(const base::Element& element) const;
  bool grows_the_pool(const base::Element& element);
  void arrive(std::uint32_t number, base::Element* element);
  void arrive_among_newest(std::uint32_t number, base::Element* element);

  const language::Program& program_;
  Ledger& ledger_;
  std::vector<Context> contexts_;
  std::vector<plan::Router> routers_;  // by record type
  plan::Scope scope_;
  Timers timers_;
  std::vector<std::uint32_t> bound_for_;
  std::vector<Timer> due_;

  // The id of the record that last moved the clock; missing if `advance` did.
  Value mover_;
  std::string mover_text_;

  std::uint64_t late_ = 0;
  std::uint64_t missed_ = 0;
};

}  // namespace infuse::store
