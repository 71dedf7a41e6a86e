#pragma once

#include <string>

#include <infuse/infuse.hpp>

#include "naive/model.hpp"

namespace naive {

/// Plays a scenario to a checker, and says which of the manual's three promises that broke, or nothing. With `exact`,
/// every event must be the model's own.
std::string broken_promise(const Scenario& scenario, const Run& expected, const infuse::Rules& rules,
                           infuse::Options options, bool exact);

}  // namespace naive
