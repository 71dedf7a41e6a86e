#pragma once

#include <cctz/time_zone.h>

#include <optional>
#include <string>

#include <infuse/value.hpp>

namespace infuse::base {

/// By its name in the system's tz database, such as "Europe/Berlin".
std::optional<cctz::time_zone> find_zone(const std::string& name);

/// A date, or a date and a time, in ISO 8601. With no offset it is in UTC.
std::optional<Time> parse_time(const std::string& text);

}  // namespace infuse::base
