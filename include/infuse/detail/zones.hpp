// For the readers that ship with infuse. Like all in `detail`, it may change in any release.
#pragma once

#include <string>

#include <infuse/export.hpp>

namespace infuse::detail {

/// Whether a rule could name it, as it can "Europe/Berlin".
INFUSE_API bool is_time_zone(const std::string& name);

}  // namespace infuse::detail
