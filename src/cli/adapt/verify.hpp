// `infuse verify` and `infuse export-pddl`. Both throw an exception whose text is the message for the user.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <infuse/adapt.hpp>

#include "cli/commands.hpp"

namespace infuse::cli {

struct VerifyArguments {
  std::string model;
  std::string method{name_of(adapt::Options{}.method)};
  std::string format = "text";
  bool hazards = false;
  std::vector<std::string> ignore;
  std::size_t max_nodes = adapt::Options{}.max_nodes;
};

struct ExportPddlArguments {
  std::string model;
  std::string directory;
};

/// What `method` may be.
std::vector<std::string> method_names();

Exit verify(const VerifyArguments& arguments);
Exit export_pddl(const ExportPddlArguments& arguments);

}  // namespace infuse::cli
