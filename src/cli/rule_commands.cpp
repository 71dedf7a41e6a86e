// The commands that read rules and no data.
#include <infuse/infuse.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "java_import/java_import.hpp"

#include "syntax/text.hpp"

namespace infuse::cli {

Rules load_rules(const RulesArguments& arguments) {
  const Rules rules = arguments.text ? Rules::parse(*arguments.text, arguments.path) : Rules::load(arguments.path);
  try {
    return arguments.constants.empty() ? rules : rules.with_constants(arguments.constants);
  } catch (const UsageError& error) {
    throw UsageError(std::string{"--set: "} + error.what());
  }
}

Exit explain_rules(const RulesArguments& arguments) {
  write_results(explain(load_rules(arguments)));
  return Exit::nothing_found;
}

Exit import_rules(const ImportArguments& arguments) {
  const auto read = [](const std::string& path) { return io::SourceFile{path, syntax::read_source(path)}; };
  io::JavaProject project{read(arguments.rules), read(arguments.patterns), std::nullopt, arguments.managed};
  if (!arguments.definitions.empty()) project.definitions = read(arguments.definitions);
  write_results(io::import_java(project));
  return Exit::nothing_found;
}

}  // namespace infuse::cli
