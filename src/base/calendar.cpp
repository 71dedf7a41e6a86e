#include "base/calendar.hpp"

#include <infuse/detail/zones.hpp>

#include "base/values.hpp"

namespace infuse::base {

std::optional<cctz::time_zone> find_zone(const std::string& name) {
  // cctz would also open a path, and "localtime" would make the rules mean something else on each machine.
  constexpr std::string_view allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-/";
  if (name.empty() || name.front() == '/' || name == "localtime" ||
      name.find_first_not_of(allowed) != std::string::npos)
    return std::nullopt;
  cctz::time_zone zone;
  return cctz::load_time_zone(name, &zone) ? std::optional{zone} : std::nullopt;
}

std::optional<Time> parse_time(const std::string& text) {
  // cctz is lenient about what follows a date.
  const std::size_t date_size = std::string_view{"2026-04-03"}.size();
  if (text.find('\0') != std::string::npos || (text.size() != date_size && text.find_first_of("T ") != date_size))
    return std::nullopt;
  for (const char* clock : {"T%H:%M:%E*S", " %H:%M:%E*S", "T%H:%M", " %H:%M", ""}) {
    for (const char* offset : {"%Ez", ""}) {
      Time time;
      if (cctz::parse(std::string{"%E4Y-%m-%d"}.append(clock).append(offset), text, cctz::utc_time_zone(), &time))
        return is_in_calendar(time) ? std::optional{time} : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace infuse::base

bool infuse::detail::is_time_zone(const std::string& name) { return base::find_zone(name).has_value(); }
