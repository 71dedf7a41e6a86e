#pragma once

#include <functional>
#include <string>

#include "naive/scenario.hpp"

namespace naive {

/// Leaves out each constraint, action and option without which it still `fails`.
Scenario shrunk(Scenario scenario, const std::function<bool(const Scenario&)>& fails);

/// Its rules, options and history, for a person.
std::string described(const Scenario& scenario);

}  // namespace naive
