#include "cli/adapt/commands.hpp"
#include "cli/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <system_error>
#include <utility>

#include "cli/console.hpp"

namespace infuse::cli {
namespace {

using adapt::Method;

constexpr std::array methods{Method::enumerative, Method::global, Method::local, Method::reachable, Method::running};

/// On a terminal, what a long verification is doing.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() {
    if (is_shown_) std::cerr << "\r\x1b[K";
  }

  [[nodiscard]] static bool has_terminal() {
    const char* const kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view{kind} != "dumb");
  }

  void show(std::string_view task) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - start_).count();
    is_shown_ = seconds > 0;
    if (is_shown_) std::cerr << fmt::format("\r{} s  {}\x1b[K", seconds, task);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_shown_ = false;
};

adapt::Options options_of(const VerifyArguments& arguments) {
  adapt::Options options{.hazards = arguments.hazards,
                         .max_nodes = arguments.max_nodes,
                         .max_time = std::chrono::ceil<std::chrono::milliseconds>(arguments.max_time)};
  for (const Method method : methods) {
    if (name_of(method) == arguments.method) options.method = method;
  }
  for (const std::string& known : arguments.ignore) options.ignore.push_back(adapt::Ignore::parse(known));
  return options;
}

bool checks_invariants(Method method) { return method == Method::reachable || method == Method::running; }

void warn_of_skipped_invariants(const adapt::Machine& machine, Method method) {
  const auto count =
      std::ranges::count_if(machine.states(), [](const auto& state) { return !state.invariant.empty(); });
  if (count == 0 || checks_invariants(method)) return;
  std::cerr << Diagnostic{.file = machine.file(),
                          .message =
                              fmt::format("warning: method '{}' leaves {} unchecked; use --method running",
                                          name_of(method), counted(static_cast<std::uint64_t>(count), "invariant"))}
            << '\n';
}

std::string summary(const adapt::Machine& machine, Method method, std::size_t findings) {
  std::string text = fmt::format("{}: {} (method {}).\n", machine.name(),
                                 findings == 0 ? "no findings" : counted(findings, "finding"), name_of(method));
  if (!checks_invariants(method)) text += "Invariants were not checked: they need --method reachable or running.\n";
  if (method == Method::reachable) {
    text +=
        "It changes one variable at a time, though one report can change several: --method running follows reports.\n";
  }
  return text;
}

/// Stops once nobody reads them any more.
void write_findings(const adapt::Machine& machine, std::span<const adapt::Finding> findings, Method method,
                    std::string_view format) {
  if (format == "dot") {
    write_results(to_dot(machine, findings));
    return;
  }
  constexpr std::size_t flush_bytes = std::size_t{64} << 10;
  std::string text;
  for (const adapt::Finding& finding : findings) {
    text += (format == "json" ? to_json(finding) : to_text(machine, finding)) + '\n';
    if (text.size() < flush_bytes) continue;
    if (!write_results(text)) return;
    text.clear();
  }
  write_results(format == "json" ? text : text + summary(machine, method, findings.size()));
}

}  // namespace

adapt::Verdict verify_in_view(const adapt::Machine& machine, adapt::Options options) {
  StatusLine status;
  if (StatusLine::has_terminal()) options.on_progress = [&status](std::string_view task) { status.show(task); };
  return adapt::verify(machine, options);
}

std::vector<std::string> method_names() {
  std::vector<std::string> names(methods.size());
  std::ranges::transform(methods, names.begin(), [](Method method) { return name_of(method); });
  return names;
}

Exit verify(const VerifyArguments& arguments) {
  const adapt::Options options = options_of(arguments);
  const auto machine = adapt::Machine::load(arguments.model);
  const auto [findings, warnings] = verify_in_view(machine, options);
  for (const Diagnostic& warning : warnings) std::cerr << warning << '\n';
  warn_of_skipped_invariants(machine, options.method);
  write_findings(machine, findings, options.method, arguments.format);
  return findings.empty() ? Exit::nothing_found : Exit::found;
}

Exit export_pddl(const ExportPddlArguments& arguments) {
  const std::vector<adapt::PddlFile> files = to_pddl(adapt::Machine::load(arguments.model));
  std::error_code error;
  std::filesystem::create_directories(arguments.directory, error);
  if (error) throw std::system_error(error, "cannot make the directory " + arguments.directory);
  const auto is_pddl = [](std::string_view start) { return start.find("(define (") != std::string_view::npos; };
  for (const adapt::PddlFile& file : files)
    require_earlier_output((std::filesystem::path{arguments.directory} / file.name).string(), "export-pddl",
                           "PDDL file", is_pddl);
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = std::filesystem::path{arguments.directory} / name;
    std::ofstream file{path, std::ios::binary};
    file << text;
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
  return Exit::nothing_found;
}

}  // namespace infuse::cli
