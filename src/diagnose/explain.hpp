#pragma once

#include <string>

#include "language/program.hpp"

namespace infuse::diagnose {

/// The plan of each constraint, in words, with warnings.
std::string explain(const language::Program& program);

}  // namespace infuse::diagnose
