// `infuse verify`, `export-pddl` and `run`. Each throws an exception whose text is the message for the user.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <infuse/adapt.hpp>

#include "cli/commands.hpp"

namespace infuse::cli {

constexpr std::chrono::minutes default_max_time{10};

struct VerifyArguments {
  std::string model;
  std::optional<std::string> method;
  std::string format = "text";
  bool hazards = false;
  std::vector<std::string> ignore;
  std::size_t max_nodes = adapt::Options{}.max_nodes;
  Duration max_time = default_max_time;
};

struct ExportPddlArguments {
  std::string model;
  std::string directory;
};

struct MachineArguments {
  std::string model;
  std::string per;  ///< If it is not empty, each value of this field has a machine of its own.
  bool hazards = false;
};

struct DriveArguments {
  MachineArguments machine;
  CheckArguments run;
  std::string format = "text";
};

/// It verifies the machine, and shows the progress on a terminal.
adapt::Verdict verify_in_view(const adapt::Machine& machine, adapt::Options options);

/// What `method` may be.
std::vector<std::string> method_names();

Exit verify(const VerifyArguments& arguments);
Exit drive(const DriveArguments& arguments);
Exit export_pddl(const ExportPddlArguments& arguments);

}  // namespace infuse::cli
