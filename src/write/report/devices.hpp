// The rows of the report's table. A device is all the alarms and all the series that have one key.
#pragma once

#include "write/report/episodes.hpp"

namespace infuse::io {

/// Adds the worst devices to the page's data, with as many of their episodes and plots as it has room for.
void add_devices(syntax::Json& data, const Episodes& episodes, Plots& plots);

}  // namespace infuse::io
