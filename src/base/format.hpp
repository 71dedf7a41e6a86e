#pragma once

#include <optional>
#include <string>

#include <infuse/value.hpp>

namespace infuse::base {

/// The value in a message, by one of fmt's format specifications, or nothing if that does not suit its type. A text has
/// no quotes, an int can take a real's format, and a time takes `%H:%M` and the like, in UTC.
std::optional<std::string> formatted(Value value, const std::string& specification);

}  // namespace infuse::base
