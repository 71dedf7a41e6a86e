// Series terms by example, and their mistakes. The property tests have them in bulk.
#include <fmt/ranges.h>

#include "support/language.hpp"

using infuse::Checker;
using infuse::Rules;
using infuse::Value;

namespace {

const std::string meters = "record Meter per site, unit { at: time, site: text, unit: int?, kwh: real? }\n";

infuse::Outcome read(Checker& checker, infuse::Duration time, const char* site, Value kwh, Value unit = {}) {
  return checker.push("Meter", {{"at", at(time)}, {"site", site}, {"unit", unit}, {"kwh", kwh}});
}

/// The term's value on each record of one series, with a dash where it is missing.
std::string values_of(const std::string& term, const char* type = "real") {
  Checker checker = checker_for(
      fmt::format("record R {{ at: time, x: real?, y: {} = {} }} constraint all: forall r in R: false", type, term));
  const std::vector<std::pair<int, Value>> rows{{0, 5}, {10, 5}, {20, {}}, {30, 8}, {60, 2}, {70, 2}};
  Lines values;
  for (const auto& [time, x] : rows) {
    const infuse::Outcome outcome = checker.push("R", {{"at", at(time * 1s)}, {"x", x}});
    const Value y = outcome.events.at(0).violation["r"]["y"];
    values.push_back(y.missing() ? "-" : printed(y));
  }
  return fmt::to_string(fmt::join(values, " "));
}

}  // namespace

TEST_CASE("a count past 32 bits is a large window on every platform") {
  infuse::Checker checker = checker_for(R"(
    record R { at: time, x: int } context Last of R keep last 4294967297
    constraint alone: forall r in R: count(w in Last: w.x) < 2
    constraint small: forall r in R: sum(r.x over last 4294967297) < 1)");
  checker.push("R", {{"at", at(0s)}, {"x", 1}});
  CHECK_THAT(printed(checker.push("R", {{"at", at(1s)}, {"x", 1}})), says("alone") && !says("small"));
}

TEST_CASE("each series term has the values of the manual's table") {
  CHECK(values_of("before(x)") == "- 5 5 5 8 2");
  CHECK(values_of("latest(x)") == "5 5 5 8 2 2");
  CHECK(values_of("step(x)") == "- 0 - 3 -6 0");
  CHECK(values_of("rate(x)") == "- 0 - 0.15 -0.2 0");
  CHECK(values_of("run(x)", "int") == "1 2 - 1 1 2");
  CHECK(values_of("held(x > 4)", "duration") == "0s 10s - 30s 0s 0s");
  CHECK(values_of("since(x > 4)", "duration") == "0s 0s 10s 0s 30s 40s");
  CHECK(values_of("avg(x over 30s)") == "5 5 5 6.5 2 2");
  CHECK(values_of("max(x over last 3)") == "- - - 8 8 8");
  CHECK(values_of("increase(x over 1min)") == "0 0 0 3 5 5");
  CHECK(values_of("time_avg(x over 40s)") == "- 5 5 5 7.25 6.5");
  CHECK(values_of("mad(x over last 4)") == "- - - - 1.5 1.5");
  CHECK(values_of("round(100 * slope(x over last 2))") == "- 0 0 15 -20 0");
  CHECK(values_of("step(step(x))") == "- - - 3 -9 6");
}

TEST_CASE("a series is told by all its key fields, and goes by its own times") {
  Checker checker = checker_for(meters + "constraint rises: forall m in Meter: increase(m.kwh over 1min) < 10");
  read(checker, 24h, "mill", 100, 1);
  read(checker, 0s, "mill", 0, 2);
  CHECK(brief(read(checker, 30s, "mill", 20, 2)) == Lines{"+rises 3", "-rises 3"});
  CHECK(brief(read(checker, 24h + 1s, "mill", 101, 1)).empty());
  CHECK(checker.stats().too_late == 0);

  CHECK(brief(read(checker, 10s, "mill", 500, 2)).empty());
  CHECK(checker.stats().too_late == 1);
  CHECK(brief(read(checker, 100s, "mill", 21, 2)).empty());
}

TEST_CASE("silent series are forgotten, so ever-new keys stay within the limit") {
  const std::string rest =
      "{ at: time, site: text, unit: int?, kwh: real? } constraint c: forall m in Meter: step(m.kwh) >= 0";
  Checker forgetful = checker_for("record Meter per unit keep 5s " + rest, {.max_elements = 10});
  Checker keeping = checker_for("record Meter per unit " + rest, {.max_elements = 10});
  for (int unit = 0; unit < 10; ++unit) read(keeping, unit * 1s, "mill", 5, unit);
  for (int unit = 0; unit < 100; ++unit) CHECK(read(forgetful, unit * 1s, "mill", 5, unit).refusals.empty());
  CHECK_THAT(read(keeping, 10s, "mill", 5, 10).refusals.at(0).message, says("limit of 10 series"));
  CHECK(brief(read(keeping, 11s, "mill", 4, 0)).size() == 2);
  CHECK(brief(read(forgetful, 100s, "mill", 4, 0)).empty());
}

TEST_CASE("a record that looks ahead is judged when its reach has ended, or the input") {
  Checker checker = checker_for(meters + "constraint peak: forall m in Meter: m.kwh < 2 * avg(m.kwh around 10s)",
                                {.all_verdicts = true});
  CHECK(printed(read(checker, 0s, "mill", 1)).empty());
  read(checker, 5s, "mill", 50);
  read(checker, 10s, "mill", 1);
  CHECK(checker.next_due() == at(10s + 1us));
  CHECK(checker.advance(at(15s)).verdicts.size() == 1);

  const infuse::Outcome outcome = GENERATE(false, true) ? checker.settle() : checker.advance(at(1min));
  CHECK(brief(outcome) == Lines{"+peak 2", "-peak 2"});
  CHECK(outcome.events.at(0).time == at(15s));
  CHECK(outcome.verdicts.size() == 2);
  CHECK_THAT(outcome.events.at(0).violation.reason(), says("avg(m.kwh around 10s)") && says("34.6"));
}

TEST_CASE("a series term stands in a message, a function and a context's 'where'") {
  Checker checker = checker_for(meters + R"(
    function fall(m: Meter) = -step(m.kwh)
    context Resets of Meter where step(kwh) < 0 keep 1min
    constraint whole: forall m in Resets: fall(m) < 100
    alarm reset "fell by {fall(m)} from {before(m.kwh)}" on whole per m.site)");
  read(checker, 0s, "mill", 812);
  read(checker, 1s, "mill", {});
  CHECK(read(checker, 2s, "mill", 0).alarms.at(0).alarm.message() == "fell by 812 from 812");
}

TEST_CASE("a reload keeps the history of the terms that stay, and names those that start anew") {
  Checker checker = checker_for(meters + "check Meter.kwh { rises: step(value) >= 0 }");
  read(checker, 0s, "mill", 10);
  const std::string more = meters + "check Meter.kwh { low: min(value over 1h) < 6, small: step(value) > -2 }";
  CHECK_THAT(printed(checker.reload(Rules::parse(more))), says("min(kwh over 1h)") && !says("step("));
  CHECK_THAT(printed(read(checker, 1s, "mill", 7)), says("opened kwh_low") && says("opened kwh_small"));
}

TEST_CASE("a record that waits to look ahead gets its verdict if a reload ends its wait") {
  Checker checker =
      checker_for(meters + "check Meter.kwh { ok: next(value within 1h) > value }", {.all_verdicts = true});
  read(checker, 0s, "mill", 10);
  CHECK(checker.reload(Rules::parse(meters)).verdicts.size() == 1);
  CHECK(checker.stats().live_elements == 0);
}

TEST_CASE("a mistake in a series term is told with the right form") {
  const std::string start =
      meters +
      "context C of Meter keep 1s context L of Meter managed\nconstraint c: forall m in Meter, c in C, l in L: ";
  for (const auto& [formula, words] : std::vector<std::pair<std::string, std::string>>{
           {"avg(m.kwh) > 0", "f:3:50: 'avg' needs a window"},
           {"avg(m.kwh over 5) > 0", "write 'over last 5' for a count"},
           {"avg(m.kwh over last 5min) > 0", "takes a whole number"},
           {"avg(m.kwh over 0s) > 0", "write 'around 0s'"},
           {"step(m.kwh over 1h) > 0", "as in 'step(x)'"},
           {"next(m.kwh) > 0", "as in 'next(x within 1h)'"},
           {"increase(m.kwh over last 3) > 0", "as in 'increase(x over 1h)'"},
           {"held(m.kwh) > 1s", "takes a formula"},
           {"step(m.site) > 1", "but this is a text"},
           {"diff(m.kwh) > 1", "write 'step(x)'"},
           {"slope(w in C: w.kwh) > 1", "needs no context"},
           {"step(m.kwh - c.kwh) > 0", "only one variable"},
           {"step(l.kwh) > 0", "L is a managed context"},
           {"step(3) > 0", "must read a field"},
           {"step(avg(w in C: w.kwh) - m.kwh) > 0", "cannot hold an aggregate over a context"},
           {"step(max(m.kwh around 1s)) > 0", "inside another series term"},
           {"max(m.kwh around 1s) > c.kwh", "whose one variable is over the record type"}}) {
    CAPTURE(formula);
    CHECK_THAT(faults(start + formula), says(words) && says("^"));
  }
  CHECK_THAT(faults("record R { x: real, y: real = avg(x over 1h) }"), says("no time field"));
  CHECK_THAT(faults("record R per z { at: time }"), says("unknown R field 'z'"));
}

TEST_CASE("a user's own name hides a series term, and no new word is reserved") {
  Checker checker = checker_for(R"(
    record check per per { at: time, per: int, over: real, around: real, now: real, value: real }
    function step(x: real) = 2 * x
    check check.over { suspect suspect: step(value) == around and now + this.value == 3 })");
  CHECK(checker.push("check", {{"at", at(0s)}, {"per", 1}, {"over", 2}, {"around", 4}, {"now", 1}, {"value", 2}})
            .alarms.empty());
  CHECK(checker.push("check", {{"at", at(0s)}, {"per", 1}, {"over", 2}, {"around", 5}, {"now", 1}, {"value", 2}})
            .alarms.size() == 1);
}

TEST_CASE("comparisons chain, reals have a remainder, and amounts are constant terms") {
  CHECK(truth("0 <= v.x < 3 <= v.n") == "true");
  CHECK(truth("9 > v.n >= 8") == "false");
  CHECK(truth("0 < v.gone < 3") == "unknown");
  CHECK(truth("v.x % 2 == 0.5 and -v.x % 2 == -0.5 and v.n % -2.5 == 2") == "true");
  CHECK(truth("v.x % 0.0 == 0") == "unknown");
  CHECK_THAT(faults(prelude + "constraint c: forall v in C: 0 <= v.x >= 1"), says("must point one way"));

  CHECK(faults(prelude + "const n = 2 context D of R after 7d keep 7d + n * 1h context E of R keep last n + 1") ==
        "no fault");
  CHECK_THAT(faults(prelude + "context D of R keep 1h - 2h"), says("not -1h"));
}

TEST_CASE("a quantifier stands in a predicate, whatever the variables around it are called") {
  Checker checker = checker_for(meters + R"(
    context Known of Meter managed
    predicate is_known(one: Meter) = exists m in Known: m.site == one.site
    constraint known: forall m in Meter: is_known(m))");
  checker.add("Known", "a", {{"at", at(0s)}, {"site", "mill"}});
  CHECK(brief(read(checker, 0s, "mill", 1)).empty());
  CHECK(brief(read(checker, 0s, "weir", 1)).size() == 2);
}
