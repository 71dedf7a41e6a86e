#pragma once

#include <string>

#include <infuse/infuse.hpp>

#include "base/tuning.hpp"
#include "naive/alarms.hpp"

namespace naive {

struct Setup {
  infuse::Options options;
  infuse::base::Tuning tuning;
};

/// It may put another checker in the place of the one that it is given.
using AfterCall = std::function<void(const infuse::Outcome& outcome, infuse::Checker& checker)>;
void play(const Scenario& scenario, const infuse::Rules& rules, Setup setup, const AfterCall& after_call);

/// Plays a scenario to a checker, and says which of the manual's three promises that broke, or nothing. Unless a
/// schedule gathers steps, every event must be the model's own.
std::string broken_promise(const Scenario& scenario, const Run& expected, const infuse::Rules& rules,
                           const Setup& setup);

std::vector<infuse::Event> events_of(const Scenario& scenario, const infuse::Rules& rules, const Setup& setup);

/// What the checker's alarms do.
std::vector<Reaction> reactions_of(const Scenario& scenario, const infuse::Rules& rules, const Setup& setup);

}  // namespace naive
