// The command `status`.
#include <fmt/ranges.h>

#include <infuse/state_file.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace infuse::cli {
namespace {

std::vector<std::string> key_of(const SavedAlarm& alarm, std::string (*spell)(Value)) {
  std::vector<std::string> parts;
  parts.reserve(alarm.key.size());
  for (const NamedValue& part : alarm.key) parts.push_back(spell(part.value()));
  return parts;
}

std::string json_line(const SavedAlarm& alarm) {
  using detail::json_quoted;
  return fmt::format(
      R"({{"state":"{}","alarm":{},"constraint":{},"severity":{},"key":[{}],"since":{},"violations":{},"message":{}}}{})",
      alarm.is_open ? "open" : "waiting", json_quoted(alarm.info.name), json_quoted(alarm.info.constraint),
      json_quoted(alarm.info.severity), fmt::join(key_of(alarm, io::json_value), ","), io::json_value(alarm.since),
      alarm.violations, alarm.is_open ? json_quoted(alarm.message) : "null", '\n');
}

std::string text_line(const SavedAlarm& alarm) {
  std::string line = alarm.info.name;
  if (!alarm.key.empty()) line += fmt::format(" [{}]", fmt::join(key_of(alarm, to_string), ", "));
  line += fmt::format(" is {} ({}", alarm.is_open ? "open" : "waiting", alarm.info.severity);
  if (alarm.since) line += ", failing since " + to_string(alarm.since);
  line += alarm.message.empty() ? ")" : "): " + alarm.message;
  return detail::printable(line) + '\n';
}

}  // namespace

Exit status(const StatusArguments& arguments) {
  const SavedStatus saved = read_status(arguments.state);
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
