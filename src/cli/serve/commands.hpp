// `infuse serve` and `retire`. Each throws an exception whose text is the message for the user.
#pragma once

#include "cli/adapt/commands.hpp"

namespace infuse::cli {

struct ServeArguments {
  CheckArguments run{.live = true, .serves = true};
  std::string state_folder;
  MachineArguments machine;  ///< Its `model` is empty if there is none.

  std::string broker;
  std::optional<std::string> password_file;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
  std::optional<std::string> client_id;
  bool tries_mqtt_5 = true;

  std::string prefix = "infuse";
  std::optional<std::string> listen;
  std::optional<std::string> alertmanager;
};

struct RetireArguments {
  std::string state_folder;
  std::string device;  ///< FIELD=VALUE.
};

Exit run_server(const ServeArguments& arguments);
Exit retire(const RetireArguments& arguments);

}  // namespace infuse::cli
