#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <sstream>

#include "cli/check_options.hpp"
#include "cli/console.hpp"
#ifdef INFUSE_WITH_ADAPT
#include "cli/adapt/options.hpp"
#endif
#ifdef INFUSE_WITH_SERVE
#include "cli/serve/options.hpp"
#include "serve/connection.hpp"
#endif

int main(int argc, char** argv) {
  using infuse::cli::Exit;
  infuse::cli::occupy_standard_descriptors();
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe is noticed where the write fails
  CLI::App app{"Checks first-order constraints over live data.", "infuse"};
  app.set_version_flag("--version", INFUSE_VERSION);
  app.require_subcommand(1);
  Exit exit = Exit::nothing_found;
  infuse::cli::add_check_commands(app, exit);
#ifdef INFUSE_WITH_ADAPT
  infuse::cli::add_adapt_commands(app, exit);
#endif
#ifdef INFUSE_WITH_SERVE
  infuse::cli::add_serve_commands(app, exit);
#endif
  try {
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      std::ostringstream help;
      if (app.exit(error, help) != 0) exit = Exit::error;
      infuse::cli::write_results(help.view());
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    exit = Exit::error;
  }
#ifdef INFUSE_WITH_SERVE
  // An ordinary exit would free OpenSSL's data while that thread uses it.
  if (infuse::serve::Connection::has_left_a_thread_behind()) std::quick_exit(static_cast<int>(exit));
#endif
  return static_cast<int>(exit);
}
