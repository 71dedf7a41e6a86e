// Every engine and schedule against the naive model. INFUSE_CASES and INFUSE_SEED choose the run.
#include <oneapi/tbb/global_control.h>

#include <atomic>
#include <thread>

#include "naive/promises.hpp"
#include "naive/shrink.hpp"
#include "support/catch.hpp"
#include "support/setting.hpp"

namespace {

using infuse::Engine;
using infuse::Rules;
using infuse::Schedule;

struct Tally {
  std::size_t cases = setting("INFUSE_CASES", 800);
  std::size_t violated = 0;
  std::size_t constraints = 0;
  std::size_t joined = 0;
  std::size_t on_workers = 0;  ///< Runs in which another thread ran an operator.
  std::string plans;
  std::string rules;
  std::map<std::string, std::size_t> verdicts;
  std::map<std::optional<bool>, std::size_t> outcomes;  ///< Of the tests in checks.
  std::size_t timed_steps = 0;                          ///< Those at instants that only `now` can cause.
};

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Chunks of 1, 2 and 7 rows, and all the other sizes so small that a short history crosses their edges.
naive::Setup setup_for(std::uint64_t seed, Engine engine, Schedule schedule) {
  naive::Setup setup{{.engine = engine, .schedule = schedule, .threads = static_cast<std::size_t>(1 + seed % 2)}};
  if (seed % 7 == 0) return setup;
  setup.tuning = {.inputs_per_slice = std::array<std::size_t, 3>{1, 2, 7}[seed % 3],
                  .steps_per_part = std::array<std::size_t, 3>{1, 7, 100}[seed / 3 % 3],
                  .buffered_events = seed % 5 == 0 ? 100U : 1U,
                  .large_bucket = seed % 11 == 0 ? 16U : 0U,
                  .shards = static_cast<std::size_t>(1 + seed / 2 % 4),
                  .before_each_job = [](std::size_t) {}};
  return setup;
}

/// The first time that there are jobs to share, holds the calling thread up until a worker has taken one.
std::function<void(std::size_t)> watch_for_workers(std::atomic<bool>& seen) {
  return [&seen, caller = std::this_thread::get_id()](std::size_t jobs) {
    if (std::this_thread::get_id() != caller) seen = true;
    for (int waits = 0; jobs > 1 && !seen && waits < 2'000; ++waits)
      std::this_thread::sleep_for(std::chrono::microseconds{50});
  };
}

std::string first_fault(const naive::Scenario& scenario, const naive::Run& expected, const Rules& rules,
                        const naive::Setup& setup, bool compares_alarms) {
  std::string fault = naive::broken_promise(scenario, expected, rules, setup);
  if (!fault.empty() || !compares_alarms || expected.doubts_an_overflow) return fault;

  std::array reactions{naive::reactions_of(scenario, rules, setup), naive::reactions(scenario, expected)};
  if (std::ranges::any_of(scenario.constraints, [](const naive::Formula& one) { return one.check.has_value(); })) {
    // The model does not place a closing at a good value among the other alarms' events of that instant.
    for (auto& list : reactions)
      std::ranges::stable_sort(list, {}, [](const auto& one) { return std::pair{one.time, one.alarm}; });
  }
  return reactions[0] == reactions[1] ? "" : "the alarms differ";
}

Tally compare(naive::Style style, const std::vector<Engine>& engines, const std::vector<Schedule>& schedules,
              std::size_t one_case_in = 1, bool reacts = false) {
  const tbb::global_control allow{tbb::global_control::max_allowed_parallelism, 2};
  Tally tally;
  tally.cases /= one_case_in;
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + tally.cases; ++seed) {
    naive::Scenario scenario = naive::generate(seed, style);
    if (reacts) naive::add_resolution(scenario, seed), naive::add_alarms(scenario, seed);
    INFO("INFUSE_SEED=" << seed << '\n' << scenario.rules());
    const naive::Run expected = naive::run(scenario);
    const auto rules = Rules::parse(scenario.rules());
    for (const Engine engine : engines) {
      for (const Schedule schedule : schedules) {
        naive::Setup setup = setup_for(seed, engine, schedule);
        std::atomic<bool> on_worker = false;
        const bool forks = engine != Engine::ecc && engine != Engine::pcc && setup.options.threads > 1;
        if (forks && setup.tuning.before_each_job) setup.tuning.before_each_job = watch_for_workers(on_worker);
        const bool compares_alarms = reacts || style == naive::Style::series;
        const bool kept = first_fault(scenario, expected, rules, setup, compares_alarms).empty();
        tally.on_workers += on_worker ? 1 : 0;
        if (kept) continue;
        const auto fault = [&](const naive::Scenario& one) {
          return first_fault(one, naive::run(one), Rules::parse(one.rules()), setup, compares_alarms);
        };
        const naive::Scenario small =
            naive::shrunk(scenario, [&](const naive::Scenario& one) { return !fault(one).empty(); });
        CAPTURE(engine, schedule);
        FAIL(fault(small) << '\n' << naive::described(small));
      }
    }
    const std::string plan = infuse::explain(rules);
    tally.violated += std::ranges::any_of(expected.steps, [](const auto& step) { return !step.violations.empty(); });
    tally.constraints += scenario.constraints.size();
    tally.joined += occurrences(plan, ": indexed join");
    tally.plans += plan;
    for (const naive::Verdict& verdict : expected.verdicts) ++tally.verdicts[verdict.kind];
    for (const auto& [judged, outcome] : expected.outcomes) ++tally.outcomes[outcome];
    tally.timed_steps += static_cast<std::size_t>(std::ranges::count_if(
        expected.steps, [](const naive::Step& step) { return step.instant.value_or(0) % 2 != 0; }));
    tally.rules += scenario.rules();
  }
  return tally;
}

void require_often(const Tally& tally, std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    CAPTURE(part);
    CHECK(occurrences(tally.plans, part) > tally.cases / 100);
  }
}

}  // namespace

TEST_CASE("every engine and schedule keeps the promises on any formula") {
  const Tally tally =
      compare(naive::Style::any_formula, {Engine::ecc, Engine::con_c, Engine::pcc, Engine::infuse, Engine::automatic},
              {Schedule::immediate, Schedule::geas, Schedule::arranged});
  CHECK(tally.on_workers > tally.cases / 4);
  CHECK(tally.violated > tally.cases / 2);
}

TEST_CASE("the join keeps the promises on guards and their edge values") {
  const Tally tally =
      compare(naive::Style::guarded, {Engine::automatic, Engine::infuse}, {Schedule::immediate, Schedule::arranged});
  CHECK(tally.violated > tally.cases / 2);
  CHECK(tally.joined > tally.constraints * 3 / 4);
  CHECK(tally.on_workers > tally.cases / 4);
  require_often(tally, {"hash index", "ordered index", "box index", "planar grid", "great-circle grid", "one witness",
                        "only one of its key", "threads share it"});
}

TEST_CASE("every engine and schedule keeps the promises on aggregates and computed fields") {
  const Tally tally =
      compare(naive::Style::aggregated, {Engine::ecc, Engine::con_c, Engine::pcc, Engine::infuse, Engine::automatic},
              {Schedule::immediate, Schedule::geas, Schedule::arranged}, 2);
  CHECK(tally.violated > tally.cases / 2);
  CHECK(tally.joined > tally.constraints * 9 / 10);
  require_often(tally, {"a count", "exact sums", "a table of its values", "a sorted list", "a queue of candidates",
                        "worked out each time", "arrives", "threads share it", "'previous' keeps"});
}

TEST_CASE("aggregates are right in long windows") {
  const Tally tally = compare(naive::Style::long_windows, {Engine::automatic}, {Schedule::immediate}, 10);
  CHECK(tally.violated > tally.cases / 3);
}

TEST_CASE("alarms open and close as the manual says, on every engine and however the input is cut") {
  std::size_t reactions = 0;
  std::size_t changed_by_doubt = 0;
  const std::size_t cases = Tally{}.cases / 2;
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + cases; ++seed) {
    naive::Scenario scenario = naive::generate(seed, seed % 3 == 0 ? naive::Style::aggregated : naive::Style::guarded);
    naive::add_alarms(scenario, seed);
    INFO("INFUSE_SEED=" << seed << '\n' << naive::described(scenario));
    const naive::Run run = naive::run(scenario);
    if (run.doubts_an_overflow) continue;
    const std::vector<naive::Reaction> expected = naive::reactions(scenario, run);
    naive::Run without_doubts = run;
    for (naive::Step& step : without_doubts.steps) step.doubts.clear();
    changed_by_doubt += expected == naive::reactions(scenario, without_doubts) ? 0 : 1;
    const auto rules = Rules::parse(scenario.rules());
    for (const Engine engine : {Engine::automatic, Engine::ecc, Engine::con_c, Engine::pcc, Engine::infuse})
      REQUIRE((naive::reactions_of(scenario, rules, setup_for(seed, engine, Schedule::arranged)) == expected));
    reactions += expected.size();
  }
  CHECK(reactions > 3 * cases);
  CHECK(changed_by_doubt >= cases / 100);
}

TEST_CASE("every record gets the model's verdict, on every engine and beside aggregates and alarms") {
  const naive::Style style = GENERATE(naive::Style::any_formula, naive::Style::guarded, naive::Style::aggregated);
  CAPTURE(style);
  Tally tally = compare(style, {Engine::ecc, Engine::con_c, Engine::pcc, Engine::infuse, Engine::automatic},
                        {style == naive::Style::guarded ? Schedule::arranged : Schedule::immediate}, 3, true);
  CHECK(tally.verdicts["dropped"] > tally.cases / 2);
  CHECK(tally.verdicts["withdrawn"] > tally.cases / 50);
}

TEST_CASE("series terms, checks and 'now' are the model's, on every engine and beside alarms and resolution") {
  const bool reacts = GENERATE(false, true);
  CAPTURE(reacts);
  Tally tally =
      compare(naive::Style::series, {Engine::ecc, Engine::con_c, Engine::pcc, Engine::infuse, Engine::automatic},
              {reacts ? Schedule::immediate : Schedule::arranged}, 1, reacts);
  CHECK(tally.violated > tally.cases / 2);
  CHECK(tally.on_workers > tally.cases / 20);
  CHECK(tally.timed_steps > tally.cases / 20);
  for (const std::optional<bool> outcome : {std::optional{true}, {false}, {}})
    CHECK(tally.outcomes[outcome] > tally.cases);
  for (const char* term : {"before(", "latest(", "step(", "rate(", "run(", "held(", "since(", " over last ", " around ",
                           "next(", "increase(", "time_avg(", "mad(", "slope(", "minute(", "abs((now"}) {
    CAPTURE(term);
    CHECK(occurrences(tally.rules, term) > tally.cases / 100);
  }
}

TEST_CASE("a constraint that can never fire has no violation, and every violation has a reason") {
  std::size_t dead = 0;
  const std::size_t cases = Tally{}.cases;
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + cases; ++seed) {
    const naive::Scenario scenario =
        naive::generate(seed, std::array{naive::Style::any_formula, naive::Style::guarded, naive::Style::aggregated,
                                         naive::Style::series}[seed % 4]);
    const auto rules = Rules::parse(scenario.rules());
    const std::string warnings = infuse::explain(rules);
    INFO("INFUSE_SEED=" << seed << '\n' << scenario.rules() << warnings);
    dead += occurrences(warnings, "can never fire");
    for (const infuse::Event& event : naive::events_of(scenario, rules, {{.threads = 1}})) {
      const bool has_constant = occurrences(scenario.rules(), "true") > 0;
      if (occurrences(warnings, event.violation.constraint() + " can never fire") > 0) FAIL("it fired");
      if (event.raised() && event.violation.reason().empty() && !has_constant) FAIL("no reason for " << event);
    }
  }
  CHECK(dead > cases / 100);
}

TEST_CASE("R-trees lose nothing that the runtime tree finds") {
  std::size_t events = 0;
  const std::size_t cases = Tally{}.cases / 5;
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + cases; ++seed) {
    const auto differ = [&](const naive::Scenario& scenario) {
      const auto rules = Rules::parse(scenario.rules());
      const std::vector<infuse::Event> joined =
          naive::events_of(scenario, rules, setup_for(seed, Engine::automatic, Schedule::immediate));
      events += joined.size();
      return joined != naive::events_of(scenario, rules, {{.engine = Engine::pcc}});
    };
    const naive::Scenario scenario = naive::generate(seed, naive::Style::crowded);
    if (differ(scenario)) FAIL("INFUSE_SEED=" << seed << '\n' << naive::described(naive::shrunk(scenario, differ)));
  }
  CHECK(events > 100 * cases);
}

TEST_CASE("a failure shrinks to what causes it", "[no-sanitizer]") {
  const auto has_late_push = [](const naive::Scenario& scenario) {
    return std::ranges::any_of(scenario.history, [](const naive::Action& action) { return action.row.serial > 100; });
  };
  const naive::Scenario small = naive::shrunk(naive::generate(1, naive::Style::crowded), has_late_push);
  CHECK(std::tuple{small.history.size(), small.constraints.size(), small.drains} == std::tuple{1, 1, false});
  CHECK_THAT(naive::described(small), says("constraint c0") && says(" at="));
}
