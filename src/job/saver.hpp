// When a job saves its state, and what becomes of a save that fails.
#pragma once

#include <infuse/job.hpp>

namespace infuse::job {

/// A warning that could come with every part is given no more often than this.
constexpr Duration between_warnings = std::chrono::minutes{1};

class Saver {
 public:
  /// All three must outlive it, and the options must have their clocks.
  Saver(const Checker& checker, const JobSink& sink, const JobOptions& options);

  /// Flushes the results and then saves, so that the state never covers a result that was not written.
  void save();

  /// As `save`, if it is time to. A failure is only noted, and the save is tried again later.
  void save_if_due();

  void make_due() { next_save_ = {}; }

  /// Saves results that are about to be written, since a live input cannot be given again. It returns whether that
  /// worked, and notes a failure.
  bool save_before_writing();

  [[nodiscard]] std::uint64_t pushed_at_last_save() const { return pushed_at_last_save_; }

 private:
  void write_state();
  void schedule();
  bool attempt(const std::function<void()>& saving);

  const Checker& checker_;
  const JobSink& sink_;
  const JobOptions& options_;
  std::uint64_t pushed_at_last_save_;
  std::chrono::steady_clock::time_point next_save_;
  std::chrono::steady_clock::time_point next_warning_;
};

}  // namespace infuse::job
