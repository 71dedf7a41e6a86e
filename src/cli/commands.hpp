// What the subcommands do once their arguments are read. CLI11 compiles slowly, so only main.cpp sees it.
// Each throws an exception whose text is the message for the user.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <infuse/options.hpp>
#include <infuse/summary.hpp>

#include "read/reader.hpp"
#include "write/events.hpp"

namespace infuse::cli {

enum class Exit : std::uint8_t { nothing_found = 0, found = 1, error = 2 };

inline Exit exit_of(Summary::Status status) { return static_cast<Exit>(status); }

struct RulesArguments {
  std::string path;
  std::vector<NamedValue> constants;
  std::optional<std::string> text = std::nullopt;  ///< With this, the path is only a name.
};

struct CheckArguments {
  RulesArguments rules;
  std::vector<std::string> data;   ///< FILE or TYPE=FILE.
  std::vector<std::string> loads;  ///< CONTEXT=FILE.
  std::vector<std::string> maps;   ///< FIELD=COLUMN.
  ReadOptions reading;
  Options options;
  std::optional<Duration> reorder;  ///< These two go into the options. A state needs to know whether they were given.
  bool is_max_jump_given = false;
  std::optional<Steps> steps;
  io::OutputFormat format = io::OutputFormat::text;
  std::optional<std::string> by;
  std::optional<Duration> clear_after;
  std::optional<std::string> report;
  std::optional<std::string> clock;  ///< `records`, `wall` or a field.
  std::optional<std::string> state;
  Duration save_every = std::chrono::minutes{1};
  std::optional<Time> rewind;
  bool finish = false;
  bool details = false;
  bool drain = false;
  bool live = false;
  bool stats = false;

  /// The data comes from a broker, and not from files. Every constraint then gets an alarm.
  bool serves = false;

  [[nodiscard]] bool is_live() const { return live || clock == "wall"; }
};

struct WhyArguments {
  CheckArguments run;
  std::string constraint;
  std::string id;
};

/// They serve `clean` and `flag`.
struct CleanArguments {
  CheckArguments run;
  bool adds_flags = false;
  std::optional<std::string> rejects;
};

/// Each may be `none`.
struct SuggestHints {
  std::optional<std::string> time;
  std::optional<std::vector<std::string>> per;
};

struct SuggestArguments {
  std::vector<std::string> data;
  ReadOptions reading;
  SuggestHints hints;
};

struct TestArguments {
  RulesArguments rules;
  std::vector<std::string> tests;
};

struct StatusArguments {
  std::string state;
  io::OutputFormat format = io::OutputFormat::text;
};

struct ImportArguments {
  std::string rules;
  std::string patterns;
  std::string definitions;
  bool managed = false;
};

Rules load_rules(const RulesArguments& arguments);

/// Reads it as a cell of a file is read. Throws UsageError.
Time parse_time(std::string_view text);

Exit check(const CheckArguments& arguments);
Exit check_by_suggested_rules(CheckArguments arguments, const SuggestHints& hints);
Exit suggest_rules(const SuggestArguments& arguments);
Exit test_rules(const TestArguments& arguments);
Exit why(const WhyArguments& arguments);
Exit clean(const CleanArguments& arguments);
Exit status(const StatusArguments& arguments);
Exit explain_rules(const RulesArguments& arguments);
Exit import_rules(const ImportArguments& arguments);

}  // namespace infuse::cli
