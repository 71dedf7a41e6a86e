// Checks readings that are held as columns, and then shows the results as JSON, as a report, and for one record.
#include <fstream>
#include <iostream>

#include <infuse/infuse.hpp>
#include <infuse/json.hpp>
#include <infuse/report.hpp>

using namespace std::chrono_literals;

int main() {
  const infuse::Rules rules = infuse::Rules::parse(R"(
    record Reading { at: time, celsius: real? }
    constraint cool: forall r in Reading: r.celsius < 30
    alarm hot on cool clear after 1min
  )");

  const infuse::Time noon = std::chrono::sys_days{2026y / 4 / 3} + 12h;
  const std::vector<infuse::Time> times{noon, noon + 1min, noon + 5min};
  const std::vector<std::optional<double>> celsius{28.5, 31.5, 21.0};
  infuse::Batch batch{rules};
  batch.push_columns(rules.record("Reading"), {times, celsius});

  infuse::Checker checker{rules};
  infuse::Report report{checker, {.rules_name = "rooms"}};
  const infuse::Outcome outcome = checker.apply(batch);
  report.note(outcome);
  std::ofstream{"rooms.html"} << report.page(checker, {.stats = checker.stats()});

  std::cout << infuse::to_json(outcome.alarms.back()) << '\n';

  infuse::RecordExplainer why{rules, "cool", "1"};
  why.note(why.checker().apply(batch));
  std::cout << why.answer();
}
