// The readers accept the same names of zones as the rules do.
#pragma once

#include <string>

#include <infuse/export.hpp>

namespace infuse::base {

/// Whether a rule could name it, as it can "Europe/Berlin".
INFUSE_API bool is_time_zone(const std::string& name);

}  // namespace infuse::base
