// The options of `infuse serve` and `retire`. For main.cpp only.
#pragma once

#include "cli/adapt/options.hpp"
#include "cli/serve/commands.hpp"

namespace infuse::cli {

inline void add_broker_options(CLI::App& command, ServeArguments& arguments) {
  command.option_defaults()->group("Broker");
  command.add_option("--mqtt", arguments.broker, "As in mqtt://127.0.0.1:1883 or mqtts://user@host")
      ->required()
      ->type_name("URL");
  command.add_option("--mqtt-password-file", arguments.password_file, "Default the variable INFUSE_MQTT_PASSWORD")
      ->type_name("FILE");
  command.add_option("--mqtt-ca", arguments.ca_file, "Trust these authorities, in place of the system's")
      ->type_name("FILE");
  CLI::Option* const certificate =
      command.add_option("--mqtt-cert", arguments.certificate_file, "A certificate to show to the broker")
          ->type_name("FILE");
  certificate->needs(
      command.add_option("--mqtt-key", arguments.key_file, "Its private key")->type_name("FILE")->needs(certificate));
  add_choice<bool>(command, "--mqtt-version", arguments.tries_mqtt_5, {{"5", true}, {"3.1.1", false}},
                   "Default 5, unless the broker lacks it");
  command.add_option("--client-id", arguments.client_id, "Default one that is chosen for the state")->type_name("ID");
}

/// The command that runs sets `exit`, which must outlive the parsing of `app`.
inline void add_serve_commands(CLI::App& app, Exit& exit) {
  const auto serving = std::make_shared<ServeArguments>();
  CLI::App* command =
      app.add_subcommand("serve", "Check the messages of an MQTT broker, and publish alarms and clean records");
  add_rules(*command, serving->run.rules);
  add_broker_options(*command, *serving);

  command->option_defaults()->group("State");
  command->add_option("--state", serving->state_folder, "The folder for all that it must remember")
      ->required()
      ->type_name("DIR");
  add_duration(*command, "--save-every", serving->run.save_every, "Default 1min");
  add_rewind(*command, serving->run);

  command->option_defaults()->group("Output");
  command->add_option("--prefix", serving->prefix, "The start of its own topics; default infuse")->type_name("TOPIC");
  command->add_option("--alertmanager", serving->alertmanager, "As in http://127.0.0.1:9093")->type_name("URL");
  command->add_option("--listen", serving->listen, "Serve a page, /alarms, /metrics and /healthz there")
      ->type_name("[HOST:]PORT");
  add_alarm_options(*command, serving->run);

  command->option_defaults()->group("Machine");
  CLI::Option* const machine =
      command->add_option("--machine", serving->machine.model, "Run it, and publish its state")->type_name("MODEL");
  for (CLI::Option* option : add_machine_options(*command, serving->machine)) option->needs(machine);

  command->option_defaults()->group("Input");
  add_loads(*command, serving->run);
  add_value_options(*command, serving->run.reading);
  add_checking_options(*command, serving->run);
  command->callback([serving, &exit] { exit = run_server(*serving); });

  const auto retiring = std::make_shared<RetireArguments>();
  command = app.add_subcommand("retire", "Have a server forget a device that has gone for good, and close its alarms");
  command->add_option("DIR", retiring->state_folder, "The folder that the server's --state names")->required();
  command->add_option("DEVICE", retiring->device, "A field and its value, as in device=attic")->required();
  command->callback([retiring, &exit] { exit = retire(*retiring); });
}

}  // namespace infuse::cli
