// Behind a Runner. A report that moves no value to another cell cannot change any formula, so it only stores its
// values.
#pragma once

#include <map>
#include <memory>

#include "adapt/configuration.hpp"
#include "adapt/runner/saved.hpp"

namespace infuse::adapt {

class Runner::Core {
 public:
  using Events = std::vector<Event>;

  /// At the start, and not yet settled.
  Core(const Machine& machine, std::span<const Finding> findings);

  /// Tells where it is. It settles unless it was saved with a rule that waits, or that cannot fire.
  void start(bool settles);
  [[nodiscard]] Event status() const;
  Events report(std::string_view sensor, std::span<const VariableValue> values, std::optional<Time> time);
  Events advance(Time time);

  [[nodiscard]] Saved saved() const;

  /// Returns whether it must settle.
  bool restore(const Saved& saved);

 private:
  friend Runner;

  /// What copies share.
  struct Tables {
    std::vector<Ids> assumptions_of_sensor;
    std::vector<Ids> assumptions_of_rule;
    Ids written;                                                    // quantities
    std::map<std::pair<Id, Id>, std::chrono::milliseconds> delays;  // It is indexed by transition and sensor.
  };

  struct Hold {
    Id transition;
    Time due;
  };

  struct Change {
    Id quantity;
    Cell cell;
  };

  static Tables tables_for(const Model& model, std::span<const Finding> findings);

  void read(Id sensor, std::span<const VariableValue> values);
  bool try_changes();
  void undo_changes();
  [[nodiscard]] const Assumption* first_broken(const Ids& assumptions) const;
  bool accept(Id sensor, std::span<const VariableValue> values, Events& events);

  void release(Events& events);
  void settle(std::optional<Id> reporter, Events& events);
  bool holds_back(Id transition, Id reporter, Events& events);
  bool fire(Id transition, Events& events);
  bool is_first_visit(Id state);
  void rest(Events& events);

  [[nodiscard]] std::string stuck_at(Id transition) const;
  [[nodiscard]] std::string claim(std::size_t index) const;
  [[nodiscard]] Event event(Event::Kind kind, std::string message, std::optional<Id> transition = std::nullopt) const;

  Machine machine_;
  const Model* model_;
  std::shared_ptr<const Tables> tables_;
  Events start_;

  Configuration now_;
  std::optional<Time> clock_;
  bool is_at_rest_ = false;
  std::vector<bool> is_broken_;  // by property and then the invariant, since the machine came to rest

  // A rule keeps its first due time until the machine rests or fires, so two that take turns cannot starve each other.
  std::vector<Hold> holds_;
  std::optional<Time> due_;  // of the one that would fire now

  // These only save allocations.
  std::vector<Change> changes_;
  Ids enabled_;
  std::vector<Cell> visited_;  // for each configuration of this call, its state and the cells that actions write
};

}  // namespace infuse::adapt
