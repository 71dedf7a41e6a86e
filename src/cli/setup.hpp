#pragma once

#include <infuse/state_file.hpp>

#include "cli/bookmark.hpp"
#include "cli/outputs.hpp"
#include "cli/sources.hpp"

namespace infuse::cli {

/// The rules of a run, until they are reloaded.
struct LoadedRules {
  Rules rules;
  std::size_t shown_alarms;  ///< Only these take the place of violations; the rest are for the report.
};

/// Throws InputError if they need C++.
LoadedRules load_rules(const CheckArguments& arguments);

/// All that a run needs before it reads: its rules, its files, and a checker that is new or has the saved state.
class Setup {
 public:
  enum class Purpose : std::uint8_t { check, clean, flag, run, serve };

  /// `model` is the machine that `run` or `serve` reads.
  Setup(CheckArguments given, Purpose purpose, const std::optional<std::string>& model = std::nullopt);

  /// A live run with a state makes its alarms durable before it writes them.
  [[nodiscard]] bool saves_before_writing() const { return arguments.is_live() && arguments.state; }

  CheckArguments arguments;  ///< With what the state adds to them.
  LoadedRules loaded;        ///< A restored checker may still have other rules.
  std::optional<StateFile> state_file;
  std::optional<Bookmark> earlier;  ///< If it was restored. Its files are numbered after this run's.
  Checker checker;                  ///< The run moves it into its job.
  Sources sources;
  FilesInUse files_in_use;

 private:
  Checker open_checker(Purpose purpose, bool has_machine);
  Bookmark bookmark_of(const Restored& restored, Purpose purpose, bool has_machine) const;
  void renumber_files(Checker& restored);
};

}  // namespace infuse::cli
