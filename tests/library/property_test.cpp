// Every engine and schedule against the naive model. INFUSE_CASES and INFUSE_SEED choose the run.
#include <cstdlib>
#include <map>

#include "naive/promises.hpp"
#include "support/catch.hpp"

namespace {

using infuse::Engine;
using infuse::Schedule;

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value ? std::stoull(value) : otherwise;
}

struct Tally {
  std::size_t cases = 0;
  std::size_t violated = 0;
  std::size_t constraints = 0;
  std::size_t joined = 0;
  std::map<std::string, std::size_t> plans;
};

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

Tally compare(naive::Style style, const std::vector<Engine>& engines, const std::vector<Schedule>& schedules) {
  Tally tally{setting("INFUSE_CASES", 800)};
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + tally.cases; ++seed) {
    const naive::Scenario scenario = naive::generate(seed, style);
    INFO("INFUSE_SEED=" << seed << '\n' << scenario.rules());
    const naive::Run expected = naive::run(scenario);
    const auto rules = infuse::Rules::parse(scenario.rules());
    for (const Engine engine : engines) {
      for (const Schedule schedule : schedules) {
        CAPTURE(engine, schedule);
        const infuse::Options options{.engine = engine, .schedule = schedule, .threads = 1 + seed % 2};
        const std::string fault =
            naive::broken_promise(scenario, expected, rules, options, schedule == Schedule::immediate);
        if (!fault.empty()) FAIL(fault);
      }
    }
    const std::string plan = infuse::explain(rules);
    tally.violated += std::ranges::any_of(expected.steps, [](const auto& step) { return !step.violations.empty(); });
    tally.constraints += scenario.constraints.size();
    tally.joined += occurrences(plan, ": indexed join");
    for (const char* part :
         {"hash index", "ordered index", "planar grid", "great-circle grid", "one witness", "only one of its key"}) {
      tally.plans[part] += occurrences(plan, part);
    }
  }
  return tally;
}

}  // namespace

TEST_CASE("every engine and schedule keeps the promises on any formula") {
  const Tally tally =
      compare(naive::Style::any_formula, {Engine::ecc, Engine::con_c, Engine::pcc, Engine::infuse, Engine::automatic},
              {Schedule::immediate, Schedule::geas, Schedule::arranged});
  CHECK(tally.violated > tally.cases / 2);
}

TEST_CASE("the join keeps the promises on guards and their edge values") {
  const Tally tally =
      compare(naive::Style::guarded, {Engine::automatic, Engine::infuse}, {Schedule::immediate, Schedule::arranged});
  CHECK(tally.violated > tally.cases / 2);
  CHECK(tally.joined > tally.constraints * 3 / 4);
  for (const auto& [part, count] : tally.plans) {
    CAPTURE(part);
    CHECK(count > tally.cases / 50);
  }
}
