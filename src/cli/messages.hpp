#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/setup.hpp"

namespace infuse::cli {

/// What every command that reads data says on standard error: refusals as they come, and the summary's warnings and
/// notes.
class Messages {
 public:
  explicit Messages(const Setup& setup);

  [[nodiscard]] Console& console() { return console_; }
  [[nodiscard]] const Summary::Wording& wording() const { return wording_; }

  /// It shows ten with one cause in one file, and counts the rest. In a live run, it shows ten more in each minute.
  void tell(const Refusal& refusal);

  /// In a live run, starts a new minute if it is time to.
  void let_time_pass();

  /// It is called at the end of the run.
  void tell(const Summary& summary);

  /// It writes what `--stats` asks for.
  void tell(const Stats& stats);

 private:
  using Wall = std::chrono::steady_clock;

  /// It also starts the counts afresh.
  std::uint64_t take_hidden();

  const CheckArguments& arguments_;
  Summary::Wording wording_;
  Console console_;
  Wall::time_point start_ = Wall::now();
  Wall::time_point minute_start_ = start_;
  std::map<std::pair<std::size_t, std::string>, std::uint64_t> counts_;  // These are by file and cause.
  std::uint64_t hidden_ = 0;
};

}  // namespace infuse::cli
