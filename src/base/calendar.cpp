#include "base/calendar.hpp"

#include "base/values.hpp"

#include "base/time_format.hpp"

#include "base/zones.hpp"

namespace infuse::base {

std::optional<absl::TimeZone> find_zone(const std::string& name) {
  // Abseil would also open a path, and "localtime" would make the rules mean something else on each machine.
  constexpr std::string_view allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-/";
  if (name.empty() || name.front() == '/' || name == "localtime" ||
      name.find_first_not_of(allowed) != std::string::npos)
    return std::nullopt;
  absl::TimeZone zone;
  return absl::LoadTimeZone(name, &zone) ? std::optional{zone} : std::nullopt;
}

std::optional<Time> parse_time(const std::string& text) {
  // A format would also take a month or a day of one digit.
  const std::size_t date_size = std::string_view{"2026-04-03"}.size();
  if (text.size() != date_size && text.find_first_of("T ") != date_size) return std::nullopt;
  for (const char* clock : {"T%T", " %T", "T%H:%M", " %H:%M", ""}) {
    for (const char* offset : {"%z", ""}) {
      const base::TimeFormat format{std::string{"%F"}.append(clock).append(offset)};
      if (const std::optional<Time> time = format.parse(text)) return is_in_calendar(*time) ? time : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace infuse::base

bool infuse::base::is_time_zone(const std::string& name) { return base::find_zone(name).has_value(); }
