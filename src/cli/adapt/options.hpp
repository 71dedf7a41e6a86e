// The options of `infuse verify`, `run` and `export-pddl`. For main.cpp only.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <memory>

#include "cli/adapt/commands.hpp"
#include "cli/check_options.hpp"

namespace infuse::cli {

inline std::array<CLI::Option*, 2> add_machine_options(CLI::App& command, MachineArguments& arguments) {
  return {command.add_option("--per", arguments.per, "Run a machine for each value of this field")->type_name("FIELD"),
          command.add_flag("--hazards", arguments.hazards,
                           "Find the machine's hazards first, and hold their rules back for the safe delay")};
}

/// The command that runs sets `exit`, which must outlive the parsing of `app`.
inline void add_adapt_commands(CLI::App& app, Exit& exit) {
  const auto verifying = std::make_shared<VerifyArguments>();
  CLI::App* command = app.add_subcommand("verify", "Find the faults of a machine of adaptation rules");
  command->add_option("MODEL", verifying->model, "The machine")->required();
  command->add_option("--method", verifying->method, "Default running; the others are the thesis's")
      ->check(CLI::IsMember(method_names()));
  command->add_flag("--hazards", verifying->hazards, "Also find rules that fire before every sensor has reported");
  command->add_option("--format", verifying->format, "For people, as JSON lines, or as a Graphviz drawing")
      ->check(CLI::IsMember({"text", "json", "dot"}))
      ->capture_default_str();
  command->add_option("--ignore", verifying->ignore, "Accept findings of a kind, or those that name a state or rule")
      ->type_name("KIND[:NAME]")
      ->allow_extra_args(false);
  command->add_option("--max-nodes", verifying->max_nodes, "The budget of decision-diagram nodes")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{250'000'000}))
      ->capture_default_str();
  add_duration(*command, "--max-time", verifying->max_time, "Give up after this long; default 10min");
  command->callback([verifying, &exit] { exit = verify(*verifying); });

  const auto driving = std::make_shared<DriveArguments>();
  command = app.add_subcommand("run", "Run a machine on the records that pass and the alarms that are open");
  command->add_option("MODEL", driving->machine.model, "The machine")->required();
  add_machine_options(*command, driving->machine);
  add_run(*command, driving->run);
  add_state_options(*command, driving->run);
  command->option_defaults()->group("Output");
  command->add_option("--format", driving->format, "For people, or as JSON lines")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  add_stats(*command, driving->run);
  command->callback([driving, &exit] { exit = drive(*driving); });

  const auto exporting = std::make_shared<ExportPddlArguments>();
  command = app.add_subcommand("export-pddl", "Write a machine as a planning domain, with a problem for each question");
  command->add_option("MODEL", exporting->model, "The machine")->required();
  command->add_option("DIR", exporting->directory, "Where to write; made if it is missing")->required();
  command->callback([exporting, &exit] { exit = export_pddl(*exporting); });
}

}  // namespace infuse::cli
