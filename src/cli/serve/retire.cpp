// The command `retire`.
#include "cli/console.hpp"
#include "cli/serve/commands.hpp"
#include "serve/state_folder.hpp"

namespace infuse::cli {

Exit retire(const RetireArguments& arguments) {
  const std::size_t equals = arguments.device.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError(
        syntax::printable("expected FIELD=VALUE, as in device=attic, and not " + io::excerpt(arguments.device)));

  const serve::StateFolder folder{arguments.state_folder};
  const std::optional<serve::RetirementAnswer> answer =
      folder.ask({arguments.device.substr(0, equals), arguments.device.substr(equals + 1)});
  if (answer && !answer->has_worked) throw UsageError(syntax::printable(answer->text));
  write_results(answer ? syntax::printable(answer->text) + '\n'
                       : "No server has answered. It will be retired once one has caught up with the broker.\n");
  return Exit::nothing_found;
}

}  // namespace infuse::cli
