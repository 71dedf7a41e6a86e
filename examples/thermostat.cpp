// Control logic that sees only the readings that passed. A tag leads from each verdict back to the application's
// struct.
#include <iostream>
#include <map>

#include <infuse/infuse.hpp>

using namespace std::chrono_literals;

struct Reading {
  infuse::Time at;
  double celsius;
};

class Thermostat {
 public:
  void take(const Reading& reading) {
    if (heating_ ? reading.celsius < 21 : reading.celsius > 19) return;
    heating_ = !heating_;
    std::cout << "heating " << (heating_ ? "on" : "off") << " at " << reading.celsius << '\n';
  }

 private:
  bool heating_ = false;
};

int main() {
  const auto rules = infuse::Rules::parse(R"(
    record Reading { at: time, celsius: real }
    context Good of Reading passed keep last 1 keep 5min
    constraint smooth: forall r in Reading, g in Good: abs(r.celsius - g.celsius) < 5
    resolve smooth drop r
  )");
  infuse::Checker checker{rules, {.all_verdicts = true}};

  Thermostat thermostat;
  std::map<std::uint64_t, Reading> undecided;
  checker.deliver_to({.on_verdict = [&](const infuse::Verdict& verdict) {
    const auto own = undecided.extract(verdict.record.tag());
    if (verdict.passed()) thermostat.take(own.mapped());
    if (verdict.cause) std::cout << "ignored, as " << verdict.cause->reason() << '\n';
  }});

  infuse::Time at = std::chrono::sys_days{2026y / 4 / 3};
  for (std::uint64_t tag = 0; const double celsius : {20.0, -40.0, 19.5, 18.8, 85.0, 20.2, 21.1}) {
    undecided[++tag] = {at += 1min, celsius};
    const infuse::Outcome outcome = checker.push("Reading", {{"at", at}, {"celsius", celsius}}, {std::nullopt, tag});
    for (const infuse::Refusal& refusal : outcome.refusals) undecided.erase(refusal.tag);
  }
}
