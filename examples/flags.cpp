// Prints the flag of each value, and what is left of the value once the bad ones are removed.
#include <iostream>

#include <infuse/infuse.hpp>

using namespace std::chrono_literals;

int main() {
  const infuse::Rules rules = infuse::Rules::parse(R"(
    record Reading per sensor { at: time, sensor: text, celsius: real? }
    check Reading.celsius { range: -40 <= value <= 60, step suspect: abs(step(value)) < 5 }
  )");
  infuse::Checker checker{rules, {.all_verdicts = true}};

  checker.deliver_to({.on_verdict = [](const infuse::Verdict& verdict) {
    for (const infuse::FieldFlag& own : verdict.flags())
      std::cout << own.field << ": flag " << static_cast<int>(own.flag) << ", " << verdict.clean_value(own.field)
                << '\n';
  }});

  infuse::Time at = std::chrono::sys_days{2026y / 4 / 3} + 12h;
  for (const double celsius : {20.5, 27.0, 85.0})
    checker.push("Reading", {{"at", at += 1min}, {"sensor", "attic"}, {"celsius", celsius}});
}
