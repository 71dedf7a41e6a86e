// The machine that `run` and `serve` drive, or its copies for each key: how it starts, is saved and is reloaded.
#pragma once

#include <infuse/adapt/driver.hpp>

#include "cli/adapt/commands.hpp"
#include "cli/run.hpp"

namespace infuse::cli {

class Machines {
 public:
  /// It reads the machine's file, and restores what the state has of it.
  Machines(MachineArguments arguments, const Setup& setup, Console& console);

  /// Call it once the run has resumed.
  void start(Run& run, std::function<void(const adapt::Runner::Event&)> on_event);

  // These three are for the Subcommand's functions of the same names.
  bool after_checking(std::optional<Time> idle_time);
  void add_to(Bookmark& bookmark) const;
  void reload(const std::function<void()>& reload_rules);

  /// It is null until the start.
  [[nodiscard]] adapt::Driver* driver() { return driver_ ? &*driver_ : nullptr; }

 private:
  [[nodiscard]] adapt::Runners runners_from(const std::string& text, const std::optional<SavedMachines>& saved) const;
  [[nodiscard]] SavedMachines saved() const;

  MachineArguments arguments_;
  Console& console_;
  std::string text_;
  std::optional<SavedMachines> earlier_;  // It goes into a save that comes before the start.
  std::optional<adapt::Runners> first_runners_;
  Job* job_ = nullptr;
  std::optional<adapt::Driver> driver_;
  bool has_changed_ = false;
};

}  // namespace infuse::cli
