// The command `status`.
#include <fmt/ranges.h>

#include <infuse/state_file.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "write/json.hpp"

namespace infuse::cli {
namespace {

std::string json_line(const SavedAlarm& alarm) {
  using syntax::Json;
  const Json key = Json::array(alarm.key, [](const NamedValue& part) { return io::json_of(part.value()); });
  const Json object = Json::object({{"state", alarm.is_open ? "open" : "waiting"},
                                    {"alarm", alarm.info.name},
                                    {"constraint", alarm.info.constraint},
                                    {"severity", alarm.info.severity},
                                    {"key", key},
                                    {"since", io::json_of(alarm.since)},
                                    {"violations", alarm.violations},
                                    {"message", alarm.is_open ? Json{alarm.message} : Json{}}});
  return object.text() + '\n';
}

std::string text_line(const SavedAlarm& alarm) {
  std::string line = alarm.info.name;
  std::vector<std::string> key(alarm.key.size());
  std::ranges::transform(alarm.key, key.begin(), [](const NamedValue& part) { return to_string(part.value()); });
  if (!key.empty()) line += fmt::format(" [{}]", fmt::join(key, ", "));
  line += fmt::format(" is {} ({}", alarm.is_open ? "open" : "waiting", alarm.info.severity);
  if (alarm.since) line += ", failing since " + to_string(alarm.since);
  line += alarm.message.empty() ? ")" : "): " + alarm.message;
  return syntax::printable(line) + '\n';
}

}  // namespace

Exit status(const StatusArguments& arguments) {
  const std::filesystem::path path = arguments.state;
  const bool is_of_server = std::filesystem::is_directory(path) && std::filesystem::exists(path / "state");
  const SavedStatus saved = read_status(is_of_server ? path / "state" : path);
  const bool is_json = arguments.format == io::OutputFormat::json;
  const auto open = static_cast<std::size_t>(std::ranges::count(saved.alarms, true, &SavedAlarm::is_open));
  std::string text;
  for (const SavedAlarm& alarm : saved.alarms) text += is_json ? json_line(alarm) : text_line(alarm);
  if (!is_json) {
    text += fmt::format("{}{} open, {} waiting, after {}{}\n", text.empty() ? "" : "\n", counted(open, "alarm"),
                        saved.alarms.size() - open, counted(saved.records, "record"),
                        saved.clock ? ", at " + to_string(saved.clock) : "");
  }
  write_results(text);
  return open > 0 ? Exit::found : Exit::nothing_found;
}

}  // namespace infuse::cli
