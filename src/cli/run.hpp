#pragma once

#include <chrono>

#include <infuse/detail/pace.hpp>

#include "cli/reporter.hpp"

namespace infuse::cli {

using Wall = std::chrono::steady_clock;

/// Takes a checker through the input, and on the way saves its state and reloads its rules.
class Run {
 public:
  /// The checker has its sink by now, since a restored one that has other rules is reloaded here.
  Run(Setup& setup, Reporter& reporter, Cleaner* cleaner = nullptr);

  /// Called after each call of the checker with no time, and with the time that has come while a live input is quiet.
  std::function<void(std::optional<Time>)> follower;

  /// False if it was interrupted. What was read is checked, even if the rest cannot be.
  bool read();

  /// Whether the end of the input was an end for what the checker kept back.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  Feeder::Start start() const;
  bool read_and_check();
  bool read_beside_checking();
  void check(Parcel& parcel);
  void load(const Parcel& parcel);
  void warn_if_blind();
  void finish();
  void report(const Outcome& outcome, const Parcel* parcel = nullptr);
  std::optional<std::chrono::milliseconds> while_quiet();

  void attend();
  void reload(const Edition& edition);
  void read_rules_again();
  void save();
  void tell_what_is_saved();

  Setup& setup_;
  const CheckArguments& arguments_;
  Checker& checker_;
  Reporter& reporter_;
  Cleaner* cleaner_;
  Feeder* feeder_ = nullptr;  // while it runs on this thread
  std::optional<detail::Pace> pace_;
  Bookmark bookmark_;
  Wall::time_point next_save_;
  Wall::time_point next_warning_;
  std::int64_t saved_records_ = 0;
  std::uint64_t misses_ = 0;
  bool has_ended_ = false;
};

}  // namespace infuse::cli
