// The options of every command but those for machines. For main.cpp only.
#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <memory>

#include "cli/commands.hpp"
#include "read/csv/row_splitter.hpp"

#include "syntax/text.hpp"

namespace infuse::cli {

template <typename Choice, typename Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const std::vector<std::pair<std::string, Choice>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto choose = [=, &target](const std::string& given) {
    const auto choice = std::ranges::find(choices, given, &std::pair<std::string, Choice>::first);
    if (choice == choices.end())
      throw CLI::ValidationError(name, fmt::format("expected {}, not {}", names, io::excerpt(given)));
    target = choice->second;
  };
  return command.add_option_function<std::string>(name, choose, help)->type_name(names);
}

inline Duration duration_of(const std::string& option, const std::string& given) {
  const std::optional<Duration> duration = syntax::parse_duration(given);
  if (!duration || *duration < Duration::zero()) {
    throw CLI::ValidationError(option, fmt::format("expected a duration such as 5s, in {}", syntax::unit_names));
  }
  return *duration;
}

template <typename Target>
CLI::Option* add_duration(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  const auto parse = [name, &target](const std::string& given) { target = duration_of(name, given); };
  return command.add_option_function<std::string>(name, parse, help)->type_name("DURATION");
}

inline void add_rules(CLI::App& command, RulesArguments& arguments) {
  command.add_option("RULES", arguments.path, "The rule file")->required();
  const auto set = [&arguments](const std::vector<std::string>& settings) {
    for (const std::string_view setting : settings) {
      const std::size_t equals = setting.find('=');
      if (equals == std::string_view::npos)
        throw CLI::ValidationError("--set", "expected NAME=VALUE, not " + io::excerpt(setting));
      std::string_view value = setting.substr(equals + 1);
      if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"'))
        value = value.substr(1, value.size() - 2);
      arguments.constants.emplace_back(std::string{setting.substr(0, equals)}, value);
    }
  };
  command.add_option_function<std::vector<std::string>>("--set", set, "Give a constant of the rules another value")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

inline void add_checking_options(CLI::App& command, CheckArguments& arguments) {
  Options& options = arguments.options;
  command.option_defaults()->group("Checking");
  add_choice<Engine>(command, "--engine", options.engine,
                     {{"auto", Engine::automatic},
                      {"ecc", Engine::ecc},
                      {"con-c", Engine::con_c},
                      {"pcc", Engine::pcc},
                      {"infuse", Engine::infuse}},
                     "Default auto: an indexed join where it suits, else infuse");
  add_choice<Schedule>(command, "--schedule", options.schedule,
                       {{"immediate", Schedule::immediate}, {"geas", Schedule::geas}, {"arranged", Schedule::arranged}},
                       "Default immediate, under which every event is exact");
  command.add_option("--threads", options.threads, "Default every core")->check(CLI::Range(1, 4096))->type_name("N");
  add_choice<Steps>(command, "--steps", arguments.steps, {{"record", Steps::record}, {"change", Steps::change}},
                    "Default record; change is the paper's granularity");
  if (!arguments.serves) {
    command.add_flag("--drain", arguments.drain, "At the end, move the clock past all that is due");
    command.add_flag("--live", arguments.live, "Let the clock run on while the input is quiet");
  }
  command
      .add_option("--clock", arguments.clock,
                  fmt::format("What moves the clock; default {}", arguments.serves ? "wall" : "the newest record"))
      ->type_name("records|wall|FIELD");
  add_duration(command, "--reorder", arguments.reorder, "Sort records that are out of order by at most this");
  const auto set_max_jump = [&arguments](const std::string& given) {
    arguments.is_max_jump_given = true;
    arguments.options.max_jump = given == "none" ? std::nullopt : std::optional{duration_of("--max-jump", given)};
  };
  command
      .add_option_function<std::string>(
          "--max-jump", set_max_jump,
          "Doubt a time that is further ahead than this; default 300d, or 1min under --clock wall")
      ->type_name("DURATION|none");
  command
      .add_option("--max-violations", options.max_violations,
                  "End the run if more than this many would stand; default 2000000")
      ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->type_name("N");
}

inline void add_table_options(CLI::App& command, ReadOptions& reading) {
  const auto split_columns = [&reading](const std::string& names) {
    io::RowSplitter splitter{','};
    splitter.start(names);
    if (splitter.is_open()) throw CLI::ValidationError("--columns", "unclosed quote");
    reading.columns.assign(splitter.cells().begin(), splitter.cells().end());
  };
  command.add_option_function<std::string>("--columns", split_columns, "Name the columns, in place of any header")
      ->type_name("A,B,...");
  const auto set_delimiter = [&reading](const std::string& given) {
    const std::string one = given == "space" ? " " : given == "tab" || given == "\\t" ? "\t" : given;
    if (one.size() != 1)
      throw CLI::ValidationError("--delimiter",
                                 "expected one ASCII character, tab or space, not " + io::excerpt(given));
    reading.delimiter = one.front();
  };
  command.add_option_function<std::string>("--delimiter", set_delimiter, "space is any run of blanks")
      ->type_name("CHAR|tab|space");
  command.add_flag_callback(
      "--no-quotes", [&reading] { reading.quotes = false; }, "Read quotes as any other text");
}

inline void add_value_options(CLI::App& command, ReadOptions& reading) {
  using Unit = ReadOptions::TimeUnit;
  add_choice<char>(command, "--decimal", reading.decimal_mark, {{".", '.'}, {",", ','}},
                   "The decimal mark, where 1,234 leaves doubt");
  command.add_option("--missing", reading.missing, "A word or a number that means no value, in one field or in all")
      ->type_name("[FIELD=]WORD")
      ->allow_extra_args(false);
  command.add_option("--time-format", reading.time_format, "As in '%d/%m/%Y %H:%M:%S'")->type_name("FORMAT");
  add_choice<Unit>(command, "--time-unit", reading.time_unit,
                   {{"s", Unit::s}, {"ms", Unit::ms}, {"us", Unit::us}, {"ns", Unit::ns}, {"excel", Unit::excel}},
                   "Of a time that is a number; default s, unless it could be a date");
  command
      .add_option("--timezone", reading.time_zone, "Of times with no offset, as Europe/Berlin or +01:00; default UTC")
      ->type_name("ZONE");
}

/// These say how a file is written, whatever the rules are.
inline void add_file_options(CLI::App& command, ReadOptions& reading) {
  using Format = ReadOptions::Format;
  add_choice<Format>(command, "--input-format", reading.format,
                     {{"csv", Format::csv},
                      {"tsv", Format::tsv},
                      {"json", Format::json},
                      {"jsonl", Format::json},
                      {"influx", Format::influx}},
                     "Default told by the content");
  command
      .add_option("--records", reading.records,
                  "The array that holds the records, in JSON that has them inside an object")
      ->type_name("PATH");
  command.add_option("--encoding", reading.encoding, "Default UTF-8, UTF-16 or Windows-1252, told by the content")
      ->type_name("NAME");
  add_table_options(command, reading);
  add_value_options(command, reading);
}

inline void add_loads(CLI::App& command, CheckArguments& arguments) {
  command.add_option("--load", arguments.loads, "Fill a managed context first")
      ->type_name("CONTEXT=FILE")
      ->allow_extra_args(false);
}

inline CLI::Option* add_rewind(CLI::App& command, CheckArguments& arguments) {
  const auto set_rewind = [&arguments](const std::string& given) { arguments.rewind = parse_time(given); };
  return command
      .add_option_function<std::string>("--rewind", set_rewind, "First set the state's clock back to this time")
      ->type_name("TIME");
}

inline void add_reading_options(CLI::App& command, CheckArguments& arguments) {
  ReadOptions& reading = arguments.reading;
  command.option_defaults()->group("Input");
  CLI::Option* const sort = command.add_flag_callback(
      "--sort", [&reading] { reading.sort = true; }, "Check a pipe in order of time too, once it has ended");
  command
      .add_flag_callback(
          "--no-sort", [&reading] { reading.sort = false; }, "Take the rows of files as they come")
      ->excludes(sort);
  add_loads(command, arguments);
  command.add_option("--record", reading.record, "The record type, where several are fed")->type_name("TYPE");
  command.add_option("--map", arguments.maps, "Read a field from another column, from Date+Time, or from payload.temp")
      ->type_name("FIELD=COLUMN")
      ->allow_extra_args(false);
  add_file_options(command, reading);
}

inline void add_state_options(CLI::App& command, CheckArguments& arguments) {
  command.option_defaults()->group("State");
  CLI::Option* const state =
      command.add_option("--state", arguments.state, "Go on from this file if it exists, and save to it")
          ->type_name("FILE");
  add_duration(command, "--save-every", arguments.save_every, "Default 1min")->needs(state);
  command.add_flag("--finish", arguments.finish, "End the input as a run with no state would")->needs(state);
  add_rewind(command, arguments)->needs(state);
}

inline void add_stats(CLI::App& command, CheckArguments& arguments) {
  command.add_flag("--stats", arguments.stats, "Counts, time and memory, on standard error");
}

inline void add_alarm_options(CLI::App& command, CheckArguments& arguments) {
  command.add_option("--by", arguments.by, "Give each constraint that has no alarm one, with this key")
      ->type_name("FIELD");
  add_duration(command, "--clear-after", arguments.clear_after,
               "For those alarms; default at the next good record, or else 1min");
}

inline void add_output_options(CLI::App& command, CheckArguments& arguments) {
  using io::OutputFormat;
  command.option_defaults()->group("Output");
  add_choice<OutputFormat>(command, "--format", arguments.format,
                           {{"text", OutputFormat::text},
                            {"json", OutputFormat::json},
                            {"links", OutputFormat::links},
                            {"csv", OutputFormat::csv}},
                           "Default text; csv has a row for each episode");
  add_alarm_options(command, arguments);
  command.add_flag("--violations", arguments.options.all_violations, "Write violations beside their alarms");
  command.add_flag("--passed", arguments.options.all_verdicts, "Write the records that pass, as well as the drops");
  command.add_flag("--details", arguments.details, "Add messages, reasons, files and lines to json");
  command.add_option("--report", arguments.report, "Write a page to look at and to send")->type_name("FILE.html");
  add_stats(command, arguments);
}

inline CLI::Option* add_files(CLI::App& command, const std::string& name, std::vector<std::string>& paths,
                              const std::string& help) {
  // With "extra arguments", CLI11 would take `[2026]` for a list, and nothing after `--` for a file.
  return command.add_option(name, paths, help)
      ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
      ->allow_extra_args(false)
      ->take_all();
}

inline std::array<CLI::Option*, 2> add_suggest_hints(CLI::App& command, SuggestHints& hints) {
  const auto set_per = [&hints](const std::vector<std::string>& columns) { hints.per = columns; };
  return {command.add_option("--time", hints.time, "The column of the times, or Date+Time; default told by the data")
              ->type_name("COLUMN|none"),
          command
              .add_option_function<std::vector<std::string>>(
                  "--per", set_per, "The columns that tell the sensors apart; default told by the data")
              ->type_name("COLUMN,...|none")
              ->delimiter(',')
              ->allow_extra_args(false)};
}

inline void add_run(CLI::App& command, CheckArguments& arguments) {
  add_rules(command, arguments.rules);
  add_files(command, "DATA", arguments.data,
            "CSV, JSON or line protocol; - or nothing is standard input; TYPE=FILE is merged by time");
  add_checking_options(command, arguments);
  add_reading_options(command, arguments);
}

/// The command that runs sets `exit`, which must outlive the parsing of `app`.
inline void add_check_commands(CLI::App& app, Exit& exit) {
  const auto checking = std::make_shared<CheckArguments>();
  CLI::App* command = app.add_subcommand("check", "Say which records break which constraint");
  add_run(*command, *checking);
  add_state_options(*command, *checking);
  add_output_options(*command, *checking);
  command->option_defaults()->group("Without a rule file");
  const auto hints = std::make_shared<SuggestHints>();
  CLI::Option* const suggests =
      command->add_flag("--suggest")->description("Leave RULES out, and check by rules that are suggested from DATA");
  for (const char* other : {"--state", "--live", "--map", "--load", "--record", "--set"}) suggests->excludes(other);
  for (CLI::Option* hint : add_suggest_hints(*command, *hints)) hint->needs(suggests);
  command->callback([checking, hints, suggests, &exit] {
    exit = suggests->empty() ? check(*checking) : check_by_suggested_rules(*checking, *hints);
  });

  const auto suggesting = std::make_shared<SuggestArguments>();
  command = app.add_subcommand("suggest", "Write a rule file for some data, on standard output");
  add_files(*command, "DATA", suggesting->data, "Files of CSV, JSON or line protocol");
  add_suggest_hints(*command, suggesting->hints);
  command->option_defaults()->group("Input");
  add_file_options(*command, suggesting->reading);
  command->callback([suggesting, &exit] {
    if (suggesting->data.empty()) throw CLI::RequiredError("DATA");
    exit = suggest_rules(*suggesting);
  });

  const auto testing = std::make_shared<TestArguments>();
  command = app.add_subcommand("test", "Run the tests of a rule file");
  add_rules(*command, testing->rules);
  add_files(*command, "TESTS", testing->tests, "Files of tests");
  command->callback([testing, &exit] {
    if (testing->tests.empty()) throw CLI::RequiredError("TESTS");
    exit = test_rules(*testing);
  });

  const auto cleaning = std::make_shared<CleanArguments>();
  command = app.add_subcommand("clean",
                               "Write the rows that pass, as they were read, and empty the values that fail a check");
  add_run(*command, cleaning->run);
  add_state_options(*command, cleaning->run);
  command->option_defaults()->group("Output");
  command->add_option("--rejects", cleaning->rejects, "Write the dropped, refused and emptied rows, with their reasons")
      ->type_name("FILE");
  add_stats(*command, cleaning->run);
  command->callback([cleaning, &exit] { exit = clean(*cleaning); });

  const auto flagging = std::make_shared<CleanArguments>(CleanArguments{.adds_flags = true});
  command = app.add_subcommand("flag", "Write every row, followed by a flag for each value that a check tests");
  add_run(*command, flagging->run);
  add_state_options(*command, flagging->run);
  command->option_defaults()->group("Output");
  add_stats(*command, flagging->run);
  command->callback([flagging, &exit] { exit = clean(*flagging); });

  const auto asking = std::make_shared<WhyArguments>();
  command = app.add_subcommand("why", "Say why one record was blamed by a constraint, or was not");
  command->add_option("--constraint", asking->constraint)->required()->type_name("NAME");
  command->add_option("--id", asking->id, "The record's id, or else its position from 1")->required()->type_name("ID");
  add_run(*command, asking->run);
  command->callback([asking, &exit] { exit = why(*asking); });

  const auto listing = std::make_shared<StatusArguments>();
  command = app.add_subcommand("status", "List the open and the waiting alarms of a state, also while a run holds it");
  command->add_option("STATE", listing->state, "The file or the folder that --state names")->required();
  add_choice<io::OutputFormat>(*command, "--format", listing->format,
                               {{"text", io::OutputFormat::text}, {"json", io::OutputFormat::json}}, "Default text");
  command->callback([listing, &exit] { exit = status(*listing); });

  const auto explained = std::make_shared<RulesArguments>();
  command =
      app.add_subcommand("explain", "Show each constraint's engine and indexes, and warn of slow or surprising rules");
  add_rules(*command, *explained);
  command->callback([explained, &exit] { exit = explain_rules(*explained); });

  const auto importing = std::make_shared<ImportArguments>();
  command = app.add_subcommand("import", "Turn the Java INFUSE's XML into a rule file, on standard output");
  command->add_option("RULES.xml", importing->rules)->required();
  command->add_option("PATTERNS.xml", importing->patterns)->required();
  command->add_option("--definitions", importing->definitions, "A rule file with the record type and the functions")
      ->type_name("FILE");
  command->add_flag("--managed", importing->managed, "Make every context managed, for data that is a list of changes");
  command->callback([importing, &exit] { exit = import_rules(*importing); });
}

}  // namespace infuse::cli
