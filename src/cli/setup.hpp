#pragma once

#include <infuse/state_file.hpp>

#include "cli/bookmark.hpp"
#include "cli/sources.hpp"

namespace infuse::cli {

/// The rules of a run, until they are reloaded.
struct Edition {
  Rules rules;
  std::size_t shown_alarms;  ///< Only these take the place of violations; the rest are for the report.
};

/// Throws InputError if they need C++.
Edition load_edition(const CheckArguments& arguments);

/// All that a run needs before it reads: its rules, its files, and a checker that is new or has the saved state.
class Setup {
 public:
  enum class Purpose : std::uint8_t { check, clean };

  Setup(CheckArguments given, Purpose purpose);

  /// Throws InputError if the option would write over a file that the run reads or keeps.
  void require_no_input(const std::string& path, std::string_view option) const;

  CheckArguments arguments;  ///< With what the state adds to them.
  Edition edition;           ///< A restored checker may still have other rules.
  std::optional<StateFile> state_file;
  std::optional<Bookmark> earlier;  ///< If it was restored. Its files are numbered after this run's.
  Checker checker;
  Sources sources;

 private:
  Checker open_checker(Purpose purpose);
  Bookmark bookmark_of(const Restored& restored, Purpose purpose) const;
  void renumber_files(Checker& restored);
};

}  // namespace infuse::cli
