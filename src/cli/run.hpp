#pragma once

#include <chrono>

#include <infuse/checker.hpp>

#include "cli/cleaner.hpp"
#include "cli/reporter.hpp"

namespace infuse::cli {

using Wall = std::chrono::steady_clock;

/// Throws InputError if they need C++.
Rules runnable_rules(const RulesArguments& arguments);

/// A call of the checker then throws Abandoned soon after an interrupt.
Options interruptible(Options options);

/// Throws InputError if the option would write over a file that the run reads.
void require_no_input(const std::string& path, std::string_view option, const CheckArguments& arguments,
                      const Sources& sources);

/// Takes a checker through the input.
class Run {
 public:
  Run(const CheckArguments& arguments, const Sources& sources, Checker& checker, Reporter& reporter,
      Cleaner* cleaner = nullptr)
      : arguments_(arguments),
        rules_(checker.rules()),
        sources_(sources),
        checker_(checker),
        reporter_(reporter),
        cleaner_(cleaner) {}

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
  void check(Parcel& parcel);
  void finish();
  void report(const Outcome& outcome, const Parcel* parcel = nullptr);
  std::optional<std::chrono::milliseconds> let_time_pass();

  const CheckArguments& arguments_;
  Rules rules_;
  const Sources& sources_;
  Checker& checker_;
  Reporter& reporter_;
  Cleaner* cleaner_;
  std::optional<Anchor> anchor_;
};

}  // namespace infuse::cli
