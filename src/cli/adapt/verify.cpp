#include "cli/adapt/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <system_error>

namespace infuse::cli {
namespace {

using adapt::Method;

constexpr std::array methods{Method::enumerative, Method::global, Method::local, Method::reachable};

[[noreturn]] void fail_to_write(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + what);
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_write("the findings");
}

adapt::Options options_of(const VerifyArguments& arguments) {
  adapt::Options options{.hazards = arguments.hazards, .max_nodes = arguments.max_nodes};
  for (const Method method : methods) {
    if (name_of(method) == arguments.method) options.method = method;
  }
  for (const std::string& known : arguments.ignore) options.ignore.push_back(adapt::Ignore::parse(known));
  return options;
}

std::string summary(const adapt::Machine& machine, Method method, std::size_t findings) {
  std::string text =
      fmt::format("{}: {} {} (method {}).\n", machine.name(), findings == 0 ? "no" : std::to_string(findings),
                  findings == 1 ? "finding" : "findings", name_of(method));
  if (method != Method::reachable) text += "Invariants were not checked: they need --method reachable.\n";
  return text;
}

}  // namespace

std::vector<std::string> method_names() {
  std::vector<std::string> names(methods.size());
  std::ranges::transform(methods, names.begin(), [](Method method) { return name_of(method); });
  return names;
}

Exit verify(const VerifyArguments& arguments) {
  const adapt::Options options = options_of(arguments);
  const auto machine = adapt::Machine::load(arguments.model);
  const auto [findings, warnings] = adapt::verify(machine, options);
  for (const Diagnostic& warning : warnings) std::cerr << warning << '\n';

  if (arguments.format == "dot") {
    print(to_dot(machine, findings));
  } else if (arguments.format == "json") {
    for (const adapt::Finding& finding : findings) print(to_json(finding) + '\n');
  } else {
    for (const adapt::Finding& finding : findings) print(to_text(machine, finding) + '\n');
    print(summary(machine, options.method, findings.size()));
  }
  if (std::fflush(stdout) != 0) fail_to_write("the findings");
  return findings.empty() ? Exit::nothing_found : Exit::found;
}

Exit export_pddl(const ExportPddlArguments& arguments) {
  const std::vector<adapt::PddlFile> files = to_pddl(adapt::Machine::load(arguments.model));
  std::error_code error;
  std::filesystem::create_directories(arguments.directory, error);
  if (error) throw std::system_error(error, "cannot make the directory " + arguments.directory);
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = std::filesystem::path{arguments.directory} / name;
    std::ofstream file{path, std::ios::binary};
    file << text;
    file.close();
    if (!file) fail_to_write(path.string());
  }
  return Exit::nothing_found;
}

}  // namespace infuse::cli
