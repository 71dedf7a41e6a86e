// For the readers that ship with infuse.
#pragma once

#include <string>

#include <infuse/export.hpp>

namespace infuse::base {

/// Whether a rule could name it, as it can "Europe/Berlin".
INFUSE_API bool is_time_zone(const std::string& name);

}  // namespace infuse::base
