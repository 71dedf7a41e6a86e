#include "write/episodes_csv.hpp"

#include <fmt/format.h>

#include "syntax/text.hpp"

namespace infuse::io {

std::string csv_cell(std::string_view text) {
  std::string safe;
  bool starts = true;
  for (const char c : syntax::printable(text)) {
    if (starts && std::string_view{"=+-@"}.find(c) != std::string_view::npos) safe += '\'';
    starts = c == ';' || (starts && (c == ' ' || c == '"'));
    safe.append(c == '"' ? 2 : 1, c);
  }
  return safe.find_first_of(",;|\"") == std::string::npos ? safe : fmt::format("\"{}\"", safe);
}

std::string key_text(std::span<const Value> key) {
  std::string text;
  for (const Value& part : key)
    text.append(&part == key.data() ? "" : ", ")
        .append(part.type() == Type::text ? part.get<std::string>() : to_string(part));
  return text;
}

void append_episode(const Alarm& alarm, std::optional<Time> end, std::string& out) {
  const std::optional<Time> start = alarm.since();
  fmt::format_to(std::back_inserter(out), "{},{},{},{},{},{},{}\n", csv_cell(alarm.info().name),
                 csv_cell(key_text(alarm.key())), start ? to_string(start) : "", end ? to_string(end) : "",
                 start && end ? to_string(std::chrono::duration<double>{*end - *start}.count()) : "",
                 alarm.violations(), csv_cell(alarm.message()));
}

}  // namespace infuse::io
