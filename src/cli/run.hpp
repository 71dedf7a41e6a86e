#pragma once

#include <chrono>

#include <infuse/checker.hpp>

#include "cli/reporter.hpp"

namespace infuse::cli {

using Wall = std::chrono::steady_clock;

/// Takes a checker through the input.
class Run {
 public:
  Run(const CheckArguments& arguments, const Sources& sources, Checker& checker, Reporter& reporter)
      : arguments_(arguments), rules_(checker.rules()), sources_(sources), checker_(checker), reporter_(reporter) {}

  /// False if it was interrupted. What was read is checked, even if the rest cannot be.
  bool read();

 private:
  struct Anchor {
    Wall::time_point wall;
    Time time;

    [[nodiscard]] Time now() const { return time + std::chrono::floor<Duration>(Wall::now() - wall); }
  };

  bool read_and_check();
  bool read_beside_checking();
  void check(const Parcel& parcel);
  std::optional<std::chrono::milliseconds> let_time_pass();

  const CheckArguments& arguments_;
  Rules rules_;
  const Sources& sources_;
  Checker& checker_;
  Reporter& reporter_;
  std::optional<Anchor> anchor_;
};

}  // namespace infuse::cli
