#pragma once

#include <string>
#include <vector>

#include "language/program.hpp"

namespace infuse::diagnose {

/// The rules and alarms that can hardly mean what their author thought. Each statement is true.
std::vector<std::string> warnings(const language::Program& program);

}  // namespace infuse::diagnose
