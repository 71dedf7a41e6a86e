// Finds the faults of a set of adaptation rules, and then runs them. docs/adaptation.md is the manual.
//
//   const auto machine = infuse::adapt::Machine::load("phone.machine");
//   for (const auto& finding : infuse::adapt::verify(machine, {infuse::adapt::Method::running}).findings)
//     std::cout << to_text(machine, finding);
//
// Every function here may be called from any thread, keeps no reference to its arguments, and returns a value that
// owns its data. A call that throws leaves nothing changed. To feed a machine from a Checker, add
// <infuse/adapt/driver.hpp>.
#pragma once

#include <infuse/adapt/machine.hpp>
#include <infuse/adapt/runner.hpp>
#include <infuse/adapt/verify.hpp>
