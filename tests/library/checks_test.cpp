// Checks on values, with their flags and alarms, by example. The property tests have them in bulk.
#include "support/language.hpp"

using infuse::Checker;
using infuse::Flag;
using infuse::Value;

namespace {

const std::string readings = "record Reading per site { at: time, site: text, temp: real?, oxygen: real? }\n";

infuse::Outcome read(Checker& checker, infuse::Duration time, const char* site, Value temp, Value oxygen = {}) {
  return checker.push("Reading", {{"at", at(time)}, {"site", site}, {"temp", temp}, {"oxygen", oxygen}});
}

/// Each flag of the one verdict, as in `temp 4 range step`.
Lines flags_in(const infuse::Outcome& outcome) {
  Lines lines;
  for (const infuse::FieldFlag& own : outcome.verdicts.at(0).flags()) {
    std::string& line = lines.emplace_back(fmt::format("{} {}", own.field, static_cast<int>(own.flag)));
    for (const std::string_view test : own.tests) line += fmt::format(" {}", test);
  }
  return lines;
}

}  // namespace

TEST_CASE("a value gets the first flag that applies, and the names of its false tests") {
  Checker checker = checker_for(readings + R"(
    check Reading.temp { step suspect: abs(step(value)) <= 5, range: -1 <= value <= 22 }
    check Reading.temp, Reading.oxygen { moves: step(value) != 0 })",
                                {.all_verdicts = true});
  CHECK(flags_in(read(checker, 0s, "weir", 10, 8)) == Lines{"temp 1", "oxygen 2"});
  CHECK(flags_in(read(checker, 1s, "weir", 20, 8)) == Lines{"temp 3 step", "oxygen 4 moves"});
  CHECK(flags_in(read(checker, 2s, "weir", 30)) == Lines{"temp 4 step range", "oxygen 9"});
  CHECK(checker.rules().constraints().back().name == "oxygen_moves");
}

TEST_CASE("a test whose premise is unknown is not evaluated") {
  Checker checker =
      checker_for(readings + "check Reading.temp { cold: oxygen > 12 implies value < 5 }", {.all_verdicts = true});
  CHECK(flags_in(read(checker, 0s, "weir", 10)) == Lines{"temp 2"});
  CHECK(flags_in(read(checker, 1s, "weir", 10, 8)) == Lines{"temp 1"});
}

TEST_CASE("a test's alarm is one series', and closes only with a value that passes") {
  Checker checker = checker_for(readings + R"(check Reading.temp { range suspect "Too warm": value < 22 })");
  CHECK_THAT(printed(read(checker, 0s, "weir", 30)), says(R"(opened temp_range ["weir"] (suspect): Too warm)"));
  CHECK(printed(read(checker, 1s, "weir", 31)).empty());
  CHECK(printed(read(checker, 2s, "mill", 10)).empty());
  CHECK(printed(read(checker, 24h, "weir", {})).empty());
  const infuse::AlarmEvent closed = read(checker, 25h, "weir", 10).alarms.at(0);
  CHECK(std::tuple{closed.opened(), closed.alarm.violations()} == std::tuple{false, 2});
}

TEST_CASE("a declared alarm takes the place of a test's own") {
  Checker checker = checker_for(readings + R"(
    check Reading.temp { range: value < 22 }
    alarm warm "{r.site} has {r.temp}" on temp_range severity page)");
  CHECK_THAT(printed(read(checker, 0s, "weir", 30)),
             says(R"(opened warm ["weir"] (page): weir has 30)") && !says("temp_range ["));
  CHECK(read(checker, 1s, "weir", 10).alarms.size() == 1);
}

TEST_CASE("a missing value is tested only by a test that asks for it") {
  Checker checker =
      checker_for(readings + "check Reading.temp { never: false, there: not missing(value) }", {.all_verdicts = true});
  const infuse::Outcome outcome = read(checker, 0s, "weir", {});
  CHECK(flags_in(outcome) == Lines{"temp 9 there"});
  CHECK(outcome.alarms.size() == 1);
}

TEST_CASE("limits come from a table, and a failed value is missing for those who take what passed") {
  Checker checker = checker_for(readings + R"(
    record Site { name: text, most: real }
    context Sites of Site managed
    context Good of Reading passed keep 1h
    check Reading.temp { range: forall s in Sites where s.name == site: value <= s.most }
    constraint whole: forall g in Good: not missing(g.temp))",
                                {.all_verdicts = true});
  checker.add("Sites", "w", {{"name", "weir"}, {"most", 20}});
  CHECK(brief(read(checker, 0s, "mill", 25, 8)).empty());

  const infuse::Outcome outcome = read(checker, 1s, "weir", 25, 8);
  CHECK(brief(outcome) == Lines{"+whole 2"});
  const infuse::Verdict& verdict = outcome.verdicts.at(0);
  CHECK(verdict.kind == infuse::Verdict::Kind::passed);
  CHECK(verdict.clean_value("temp").missing());
  CHECK(verdict.clean_value("oxygen").get<double>() == 8);
  CHECK(verdict.record["temp"].get<double>() == 25);
}

TEST_CASE("a mistake in a check is told with the right form") {
  for (const auto& [check, words] : std::vector<std::pair<std::string, std::string>>{
           {"check Reading.tmp { a: value > 0 }", "f:2:15: unknown Reading field 'tmp'; did you mean 'temp'?"},
           {"check Reading { a: value > 0 }", "as in Reading.temp"},
           {"check Reading.temp { value > 0 }", "expected ':' after the name of a test"},
           {"check Reading.temp { }", "expected a test"},
           {"check Reading.temp { a warning: value > 0 }", "expected 'suspect'"},
           {"check Reading.temp { a: r.temp > 0 }", "in a check, write 'value'"},
           {"check Reading.temp { a: value }", "expected a formula"},
           {"check Reading.temp { a: value > 0 } check Reading.temp { a: true }", "'temp_a' is already declared"},
           {"check Reading.temp { a: previous(value) > 0 }", "write 'before(x)' or 'step(x)'"}}) {
    CAPTURE(check);
    CHECK_THAT(faults(readings + check), says(words) && says("^"));
  }
}

TEST_CASE("explain says how a test's terms are kept, and warns of one that cannot fail") {
  const std::string plan = infuse::explain(infuse::Rules::parse(readings + R"(
    check Reading.temp { flat: run(value) >= 0, spike: value < 2 * median(value around 1h) })"));
  CHECK_THAT(plan, says("temp_flat can never fire") && says("kept up for each site as a sorted list") &&
                       says("judged 1h after its time") && says("a 'keep' after its 'per' forgets silent ones"));
}
