// Snapshots and reloads at random points of random histories, against a checker that never stopped.
#include <random>
#include <sstream>
#include <unordered_set>

#include "base/access.hpp"
#include "naive/promises.hpp"
#include "naive/shrink.hpp"
#include "support/catch.hpp"
#include "support/setting.hpp"

#include <infuse/checker.hpp>

namespace {

using infuse::Checker;
using infuse::Engine;
using infuse::Outcome;
using infuse::Rules;

constexpr std::array engines{Engine::automatic, Engine::automatic, Engine::ecc,
                             Engine::con_c,     Engine::pcc,       Engine::infuse};

void for_each_scenario(const std::function<void(naive::Scenario& scenario, std::uint64_t seed)>& test) {
  for (std::uint64_t first = setting("INFUSE_SEED", 1), seed = first; seed < first + setting("INFUSE_CASES", 800);
       ++seed) {
    naive::Scenario scenario =
        naive::generate(seed, std::array{naive::Style::any_formula, naive::Style::guarded, naive::Style::aggregated,
                                         naive::Style::series, naive::Style::series}[seed % 5]);
    std::mt19937_64 random{seed};
    for (naive::Action& action : scenario.history) action.ends_call |= random() % 4 == 0;
    INFO("INFUSE_SEED=" << seed);
    test(scenario, seed);
  }
}

/// All that an application can see, but for tasks and for how often a predicate was called.
std::string transcript(const naive::Scenario& scenario, const naive::Setup& setup, bool with_steps,
                       const std::function<void(Checker&)>& between_calls) {
  std::ostringstream text;
  const bool reads_now = scenario.reads_now();
  naive::play(scenario, Rules::parse(scenario.rules()), setup, [&](Outcome outcome, Checker& checker) {
    between_calls(checker);
    outcome.errors.clear();
    infuse::Stats stats = checker.stats();
    stats.predicate_errors = 0;
    for (infuse::ConstraintStats& own : stats.constraints) own.tasks = 0, own.steps *= with_steps ? 1 : 0;
    stats.steps *= with_steps ? 1 : 0;
    text << outcome << stats << infuse::Value{checker.clock()} << '\n';

    // Under `now` it may be early, by an amount that depends on what the engine has looked at.
    if (!reads_now) text << infuse::Value{checker.next_due()} << '\n';
    for (const infuse::Alarm& alarm : checker.alarms())
      text << alarm << infuse::Value{alarm.since()} << alarm.violations() << '\n';
    for (const infuse::Violation& violation : checker.violations()) text << violation << '\n';
    for (const infuse::Verdict& verdict : outcome.verdicts) {
      for (const infuse::FieldFlag& flag : verdict.flags())
        text << static_cast<int>(flag.flag) << '/' << flag.tests.size() << ' ';
    }
    if (!with_steps) return;
    for (const infuse::Event& event : outcome.events) text << event.step << ' ';
    for (const infuse::AlarmEvent& event : outcome.alarms) text << event.step << ' ';
    for (const infuse::Verdict& verdict : outcome.verdicts) text << verdict.step << '/' << verdict.record.tag() << ' ';
  });
  return text.str();
}

void require_equal(const std::string& found, const std::string& expected) {
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(found, expected).in1 - found.begin());
  const std::size_t from = at - std::min<std::size_t>(at, 600);
  REQUIRE(found.substr(from, 1000) == expected.substr(from, 1000));
}

naive::Setup with_reactions(naive::Scenario& scenario, std::uint64_t seed) {
  if (seed % 2 == 0) naive::add_resolution(scenario, seed);
  naive::add_alarms(scenario, seed);
  return {{.engine = engines[seed / 3 % engines.size()], .threads = 1, .application_clock = seed % 7 == 0}};
}

}  // namespace

TEST_CASE("saving and restoring changes nothing, into any engine and number of threads") {
  std::size_t restores = 0;
  for_each_scenario([&](naive::Scenario& scenario, std::uint64_t seed) {
    const naive::Setup setup = with_reactions(scenario, seed);
    std::mt19937_64 random{seed};
    const auto restart = [&](Checker& checker) {
      if (random() % 2 == 0) return;
      const infuse::Options old = checker.options();
      // A runtime tree counts a constraint's first step even if that did not concern it.
      const infuse::Options options{
          .engine = checker.stats().steps == 0 ? old.engine : engines[random() % engines.size()],
          .threads = static_cast<std::size_t>(1 + random() % 2),
          .predicates = old.predicates,
          .all_violations = true,
          .all_verdicts = old.all_verdicts};
      std::stringstream file;
      checker.save(file);
      checker = infuse::detail::Access::restore<Checker>(
                    file, options,
                    infuse::base::Tuning{.steps_per_part = static_cast<std::size_t>(1 + random() % 9),
                                         .shards = static_cast<std::size_t>(1 + random() % 3)})
                    .checker;
      ++restores;
    };
    require_equal(transcript(scenario, setup, true, restart), transcript(scenario, setup, true, [](Checker&) {}));
  });
  CHECK(restores > setting("INFUSE_CASES", 800));
}

TEST_CASE("a reload that only moves the declarations changes nothing but the count of steps") {
  for_each_scenario([&](naive::Scenario& scenario, std::uint64_t seed) {
    const naive::Setup setup = with_reactions(scenario, seed);
    const std::array editions{
        Rules::parse("record First { n: int } context Other of First managed " + scenario.rules()),
        Rules::parse(scenario.rules())};
    std::size_t calls = 0;
    const auto reload = [&](Checker& checker) {
      if (checker.stats().steps == 0 || (++calls + seed) % 2 == 0) return;
      std::ostringstream text;
      Outcome outcome = checker.reload(editions[calls / 2 % 2]);
      outcome.errors.clear();
      text << outcome;
      REQUIRE(text.str().empty());
    };
    require_equal(transcript(scenario, setup, false, reload), transcript(scenario, setup, false, [](Checker&) {}));
  });
}

TEST_CASE("after a reload, what stands is what would stand had the new rules seen it all") {
  std::size_t changes = 0;
  for_each_scenario([&](naive::Scenario& scenario, std::uint64_t seed) {
    naive::Scenario earlier = scenario;
    std::ranges::reverse(earlier.constraints);
    naive::Formula& changed = earlier.constraints.front();
    if (changed.check || !changed.reach) changed.text = "not (" + changed.text + ")";
    if (seed % 2 == 0) earlier.constraints.push_back(scenario.constraints.front());
    naive::add_alarms(earlier, seed);
    naive::add_alarms(scenario, seed + seed % 2);
    const naive::Setup setup{
        {.engine = engines[seed / 3 % engines.size()], .threads = static_cast<std::size_t>(1 + seed % 2)}};
    const Rules rules = Rules::parse(scenario.rules());
    std::vector<std::vector<infuse::Violation>> expected;
    naive::play(scenario, rules, setup,
                [&](const Outcome&, Checker& checker) { expected.push_back(checker.violations()); });

    std::unordered_multiset<infuse::Violation> standing;
    std::size_t calls = 0, open = 0;
    const auto follow = [&](const Outcome& outcome) {
      for (const infuse::Event& event : outcome.events) {
        if (event.raised()) standing.insert(event.violation);
        REQUIRE((event.raised() || standing.extract(event.violation)));
      }
      for (const infuse::AlarmEvent& event : outcome.alarms) event.opened() ? ++open : --open;
      return outcome.events.size();
    };
    naive::play(scenario, Rules::parse(earlier.rules()), setup, [&](const Outcome& outcome, Checker& checker) {
      follow(outcome);
      if (calls == seed % expected.size()) changes += follow(checker.reload(rules));
      if (calls >= seed % expected.size() && checker.stats().steps > 1)
        REQUIRE((checker.violations() == expected[calls]));
      REQUIRE(std::pair{standing.size(), open} == std::pair{checker.violations().size(), checker.alarms().size()});
      ++calls;
    });
  });
  CHECK(changes > setting("INFUSE_CASES", 800) / 2);
}
