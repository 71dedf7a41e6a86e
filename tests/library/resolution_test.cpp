// The calls and the errors of resolution. The property tests have the policies in bulk.
#include "support/language.hpp"

using infuse::Rules;
using infuse::Verdict;

namespace {

const std::string pairs = R"(
  record Reading { at: time, celsius: real }
  context Recent of Reading keep 1min
  constraint steady: forall a in Recent, b in Recent where a.at < b.at: abs(a.celsius - b.celsius) < 5
)";

infuse::Outcome read(infuse::Checker& checker, infuse::Duration time, double celsius, const infuse::Label& label = {}) {
  return checker.push("Reading", {{"at", at(time)}, {"celsius", celsius}}, label);
}

Lines verdicts(const infuse::Outcome& outcome) {
  Lines lines;
  for (const Verdict& verdict : outcome.verdicts)
    lines.emplace_back(infuse::name_of(verdict.kind)).append(" ").append(verdict.record.id());
  return lines;
}

std::string warnings_of(const std::string& rules) {
  std::string all;
  for (const std::string& warning : infuse::warnings(Rules::parse(rules))) all += warning;
  return all;
}

}  // namespace

TEST_CASE("a drop comes with the caller's label and its cause, and a pass only on request") {
  infuse::Checker checker = checker_for(pairs + "resolve steady drop latest");
  CHECK(read(checker, 0s, 20).verdicts.empty());
  const infuse::Outcome spike = read(checker, 1s, 90, {"spike", 77});
  CHECK(brief(spike) == Lines{"+steady 1 spike", "-steady 1 spike"});
  CHECK(verdicts(spike) == Lines{"dropped spike"});
  CHECK(spike.verdicts.at(0).record.tag() == 77);
  CHECK(spike.verdicts.at(0).cause == spike.events.at(0).violation);
  CHECK_THAT(printed(spike), says("dropped by steady: Reading spike"));
  CHECK(read(checker, 2s, 21).events.empty());
  CHECK(checker.stats().constraints.at(0).dropped == 1);
}

TEST_CASE("a sink has each verdict between the events around it") {
  infuse::Checker checker = checker_for(pairs + "resolve steady drop all", {.all_verdicts = true});
  Lines seen;
  checker.deliver_to({.on_event = [&](const infuse::Event& event) { seen.emplace_back(event.raised() ? "+" : "-"); },
                      .on_verdict = [&](const Verdict& verdict) { seen.push_back(verdict.record.id()); }});
  read(checker, 0s, 20);
  CHECK(read(checker, 1s, 90).verdicts.empty());
  CHECK(seen == Lines{"1", "+", "1", "2", "-"});
  CHECK(std::pair{checker.stats().dropped, checker.stats().withdrawn} == std::pair{std::uint64_t{1}, std::uint64_t{1}});
}

TEST_CASE("a hold ends when its instant does, or when the checker settles") {
  infuse::Checker checker = checker_for(pairs + "resolve steady drop worst hold Reading 5s", {.all_verdicts = true});
  for (const auto& [time, celsius] : {std::pair{0s, 90}, {1s, 20}, {2s, 21}}) read(checker, time, celsius);
  CHECK(checker.stats().held == 3);
  CHECK(checker.next_due() == at(5s + 1us));
  CHECK(checker.advance(at(5s)).verdicts.empty());
  CHECK(verdicts(checker.advance(at(5s + 1us))) == Lines{"dropped 1"});
  CHECK(verdicts(checker.settle()) == Lines{"passed 2", "passed 3"});
  CHECK(checker.clock() == at(5s + 1us));
  CHECK(checker.drain().verdicts.empty());
}

TEST_CASE("an application can have a policy of its own") {
  const infuse::Engine engine = GENERATE(infuse::Engine::automatic, infuse::Engine::infuse);
  infuse::Checker checker = checker_for(pairs + "resolve steady manually", {.engine = engine});
  read(checker, 0s, 90);
  const infuse::Violation violation = read(checker, 1s, 20).events.at(0).violation;
  const infuse::Outcome outcome = checker.drop(violation["a"]);
  CHECK(brief(outcome) == Lines{"-steady 1 2"});
  CHECK(verdicts(outcome) == Lines{"withdrawn 1"});
  CHECK(!outcome.verdicts.at(0).cause);
  CHECK(read(checker, 2s, 21).events.empty());
  CHECK(printed(checker.drop(violation["a"])).empty());

  SECTION("but not for a record that is gone, or is another checker's") {
    infuse::Checker other{checker.rules()};
    CHECK(other.drop(violation["b"]).refusals.at(0).reason == infuse::Refusal::Reason::bad_id);
    checker.drain();
    CHECK_THAT(checker.drop(violation["b"]).refusals.at(0).message, says("no longer live"));
  }
  SECTION("nor where nothing would heed it") {
    CHECK_THROWS_AS(checker_for(pairs).drop(violation["b"]), infuse::UsageError);
  }
}

TEST_CASE("held records count toward max_elements, and none outlasts its windows and its hold") {
  infuse::Checker checker = checker_for(R"(
    record Reading { at: time, celsius: real }
    constraint cool: forall r in Reading: r.celsius < 30
    resolve cool drop r
    hold Reading 10s)",
                                        {.max_elements = 2});
  read(checker, 0s, 20);
  read(checker, 1s, 90);
  CHECK(read(checker, 2s, 20).refusals.at(0).reason == infuse::Refusal::Reason::too_many_elements);
  checker.drain();
  CHECK(checker.stats().live_elements == 0);
}

TEST_CASE("max_violations holds for a resolved constraint, after the steps before it") {
  infuse::Checker checker = checker_for(pairs + "resolve steady drop worst hold Reading 1min", {.max_violations = 3});
  std::size_t raised = 0;
  checker.deliver_to({.on_event = [&raised](const infuse::Event&) { ++raised; }});
  infuse::Batch batch{checker.rules()};
  for (int i = 0; i < 9; ++i) batch.push("Reading", {{"at", at(i * 1s)}, {"celsius", 10 * i}});
  CHECK_THROWS_AS(checker.apply(batch), infuse::TooManyViolations);
  CHECK(raised == 3);
}

TEST_CASE("what cannot work is warned of") {
  const std::string good = "record R { at: time, v: real } constraint c: forall r in R, g in Good: r.v < g.v + 5 ";
  CHECK_THAT(warnings_of(pairs + "resolve steady drop latest alarm x on steady for 1s"), says("can never fire"));
  CHECK_THAT(warnings_of(pairs + "resolve steady drop worst"), says("no 'hold'"));
  CHECK_THAT(warnings_of(good + "context Good of R passed keep 5s hold R 5s"), says("stays empty"));
  CHECK_THAT(warnings_of(good + "context Good of R passed keep last 1 resolve c drop r"), says("lock a sensor out"));
  CHECK(warnings_of(pairs + "resolve steady drop worst hold Reading 5s alarm x on steady for 1s").empty());
  CHECK(warnings_of(good + "context Good of R passed keep last 1 keep 6s hold R 5s resolve c drop r").empty());
}

TEST_CASE("mistakes in a resolve or a hold are named") {
  for (const auto& [rules, words] : std::vector<std::pair<std::string, std::string>>{
           {"resolve stedy drop all", "did you mean 'steady'?"},
           {"resolve steady drop lates", "did you mean 'latest'?"},
           {"resolve steady latest", "drop"},
           {"resolve steady drop a resolve steady drop b", "already"},
           {"constraint c: forall all in Recent: all.celsius < 9 resolve c drop latest", "rename it"},
           {"hold Readings 5s", "did you mean 'Reading'?"},
           {"hold Reading 5s hold Reading 6s", "already"},
           {"hold Reading 5", "duration"},
           {"record Zone { n: int } hold Zone 5s", "time"},
           {"context Z of Reading passed managed", "managed"}}) {
    INFO(rules);
    CHECK_THROWS_WITH(Rules::parse(pairs + rules), says(words));
  }
  CHECK_THROWS_AS(checker_for(pairs + "resolve steady drop all", {.steps = infuse::Steps::change}), infuse::UsageError);
}

TEST_CASE("the words of resolution are still free as names") {
  CHECK(Rules::parse(R"(
    record hold { resolve: int, passed: bool, drop: int }
    context passed of hold where passed keep last 1 per resolve
    constraint resolve: forall all in passed, latest in passed: all.drop <= latest.resolve)")
            .constraints()
            .size() == 1);
}
