// heater DIRECTORY: runs heater.machine on the readings that pass heater.rules, beside a runner that gets them all.
#include <iostream>

#include <infuse/adapt/driver.hpp>

using namespace infuse;
using namespace std::chrono_literals;

int main(int argc, char** argv) {
  const std::string directory = argc > 1 ? argv[1] : ".";
  const auto machine = adapt::Machine::load(directory + "/heater.machine");
  const auto rules = Rules::load(directory + "/heater.rules");

  Checker checker{rules, {.all_verdicts = true}};
  adapt::Driver driver{checker, adapt::Runner{machine},
                       [](const adapt::Runner::Event& event) { std::cout << "checked " << event << '\n'; }};
  adapt::Runner raw{machine};

  Time at = std::chrono::sys_days{2026y / 4 / 3} + 6h;
  for (const double celsius : {19.4, 18.9, 85.0, 19.6, 21.2, -40.0, 20.9}) {
    checker.push("Reading", {{"at", at}, {"celsius", celsius}});
    driver.advance(checker.clock());
    for (const auto& event : raw.report("Reading", {{"celsius", celsius}}, at))
      std::cout << "raw     " << event << '\n';
    at += 10s;
  }
}
