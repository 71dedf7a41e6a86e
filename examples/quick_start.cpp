#include <iostream>

#include <infuse/infuse.hpp>

using namespace std::chrono_literals;

int main() {
  infuse::Checker checker{infuse::Rules::parse(R"(
    record Reading per sensor { at: time, sensor: text, celsius: real }
    constraint steady "Far from this sensor's recent median":
      forall r in Reading: abs(r.celsius - median(r.celsius over 10min)) < 5
  )")};

  infuse::Time at = std::chrono::sys_days{2026y / 4 / 3} + 12h;
  for (const double celsius : {20.5, 21.0, 20.8, 35.2}) {
    std::cout << checker.push("Reading", {{"at", at += 1min}, {"sensor", "attic"}, {"celsius", celsius}});
  }
}
