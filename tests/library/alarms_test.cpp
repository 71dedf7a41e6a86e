// Alarms, reasons, warnings and matchers. The property tests have the timing of alarms in bulk.
#include "support/language.hpp"

using infuse::Rules;

namespace {

const std::string rooms = R"(
  record Reading { at: time, room: text, celsius: real? }
  context Now of Reading keep last 1 per room
  context Recent of Reading keep 10s
  constraint cool "Too {hot}": forall r in Now: r.celsius < 30
)";

infuse::Outcome read(infuse::Checker& checker, infuse::Duration time, const char* room, infuse::Value celsius) {
  return checker.push("Reading", {{"at", at(time)}, {"room", room}, {"celsius", celsius}});
}

}  // namespace

TEST_CASE("an alarm is waiting from when its key begins to fail until it opens") {
  infuse::Checker checker = checker_for(rooms + "alarm hot on cool per r.room for 30s");
  const auto waiting = [&checker] {
    Lines names;
    for (const infuse::Alarm& alarm : checker.waiting_alarms()) names.push_back(alarm.name_with_key());
    return names;
  };
  read(checker, 0s, "hall", 31);
  read(checker, 10s, "cellar", 31);
  read(checker, 20s, "attic", 31);
  CHECK(waiting() == Lines{R"(hot ["attic"])", R"(hot ["cellar"])", R"(hot ["hall"])"});

  read(checker, 25s, "cellar", 20);
  checker.advance(at(31s));
  REQUIRE(waiting() == Lines{R"(hot ["attic"])"});
  CHECK(checker.waiting_alarms().front().since() == at(20s));
  CHECK(checker.waiting_alarms().front().violation().reason() == "r.celsius is 31, above 30");
  CHECK_THAT(checker, infuse::open_for("hot", {{"hall"}}));
}

TEST_CASE("an alarm takes the place of its violations, and says all about its episode") {
  infuse::Checker checker =
      checker_for(rooms + "alarm hot on cool per r.room for 30s clear after 5s severity critical");
  CHECK(printed(read(checker, 0s, "attic", 31)).empty());
  read(checker, 20s, "attic", 32);
  CHECK(checker.next_due() == at(10s + 20s));
  CHECK(checker.advance(at(30s)).alarms.empty());
  CHECK(checker.next_due() == at(30s + 1us));
  const infuse::AlarmEvent opened = checker.advance(*checker.next_due()).alarms.at(0);
  CHECK(std::tuple{opened.time, opened.alarm.since(), opened.alarm.message()} ==
        std::tuple{at(30s), at(0s), "Too {hot}"});
  CHECK_THAT(printed(opened), says(R"(opened hot ["attic"] (critical))") && says("because r.celsius is 32, above 30"));
  CHECK_THAT(checker, infuse::open_for("hot", {{"attic"}}) && !infuse::is_quiet("hot"));
  read(checker, 40s, "attic", 33);
  read(checker, 50s, "attic", 20);
  const infuse::Outcome end = checker.drain();
  CHECK(std::tuple{end.alarms.at(0).time, end.alarms.at(0).alarm.violations(), end.events.size()} ==
        std::tuple{at(55s), 3, 0});
  CHECK_THAT(checker, infuse::is_quiet("hot"));

  infuse::Checker both = checker_for(rooms + "alarm hot on cool", {.all_violations = true});
  CHECK_THAT(printed(read(both, 0s, "attic", 31)), says("raised cool") && says("opened hot (warning)"));
  CHECK_THAT(both, infuse::open_for("hot"));
}

TEST_CASE("a message has the contexts as they stood when its alarm opened, however far the call goes on") {
  const Rules rules = Rules::parse(rooms + R"(alarm hot
    "{{{r.room:>6}}} {r.celsius:.1f} of {count(w in Recent where w.room == r.room):03}, {max(w in Recent where w != r: w.celsius)} at {r.at:%M:%S}"
    on cool per r.room for 12s)");
  infuse::Batch batch{rules};
  for (int i = 0; i < 60; ++i)
    batch.push("Reading",
               {{"at", at(i * 1s)}, {"room", i < 5 ? "attic" : "hall"}, {"celsius", i < 5 ? 40 + i : i / 2}});
  infuse::Checker checker{
      rules,
      {.engine = GENERATE(infuse::Engine::automatic, infuse::Engine::pcc), .schedule = infuse::Schedule::arranged}};
  CHECK(checker.apply(batch).alarms.at(0).alarm.message() == "{ attic} 44.0 of 002, 43 at 00:04");
}

TEST_CASE("a variable that a violation does not bind is missing, and namesakes are one") {
  infuse::Checker checker = checker_for(R"(
    record R { n: int } context C of R keep last 1
    constraint c: (forall a in C: a.n != 1) and (forall b in C: b.n != 2) and (forall a in C: a.n != 3)
    alarm odd "{a.n} {b.n} {count(w in C where w.n == b.n)}" on c per a.n)");
  for (const auto& [n, message] : {std::pair{1, "1 missing 0"}, {2, "missing 2 1"}, {3, "3 missing 0"}})
    CHECK(checker.push("R", {{"n", n}}).alarms.back().alarm.message() == message);
}

TEST_CASE("with_alarms_by keys each other constraint by its newest record") {
  const Rules rules =
      Rules::parse(rooms + "alarm hot on cool constraint even: forall a in Now, b in Now: a.celsius - b.celsius < 9");
  infuse::Checker checker{rules.with_alarms_by("room", 1s)};
  read(checker, 0s, "attic", 25);
  read(checker, 0s, "cellar", 5);
  CHECK_THAT(checker, infuse::open_for("even", {{"cellar"}}));
  CHECK(checker.rules().alarms().size() == 2);
  CHECK_THROWS_WITH(rules.with_alarms_by("rom"), says("did you mean 'room'?"));
}

TEST_CASE("each fault in an alarm has its own message") {
  const std::pair<const char*, const char*> cases[]{
      {"alarm a on col", "did you mean 'cool'?"},
      {"alarm a \"{r.rom}\" on cool", "6:13: unknown Reading field 'rom'"},
      {"alarm a \"{r.room:.1f}\" on cool", "no format for a text"},
      {"alarm a \"{r.celsius:999999999}\" on cool", "no format for a real"},
      {"alarm a \"{r.room\" on cool", "write '{{'"},
      {"alarm a \"{}\" on cool", "write '{{'"},
      {"alarm a \"}\" on cool", "write '}}'"},
      {"alarm a on cool per room", "write 'r.room'"},
      {"alarm a on cool per count(w in Now)", "an alarm's key cannot hold an aggregate"},
      {"alarm a on cool for 5s per r.room", "'per' follows"},
      {"alarm a on cool for 5", "needs a unit"},
      {"alarm a on cool alarm a on cool", "already declared"},
  };
  for (const auto& [text, message] : cases) CHECK_THAT(faults(rooms + text), says(message) && !says("\nf:"));
}

TEST_CASE("a violation says which tests failed, with their values") {
  const std::pair<const char*, const char*> cases[]{
      {"v.b implies abs(v.n - 68) <= 50", "abs(v.n - 68) is 61, above 50"},
      {"v.n > 0 and 1 > v.x and v.s != \"a\" and v.gone > 1", "v.x is 2.5, above 1; v.s is \"a\""},
      {"v.n < 7 or v.x >= v.n", "v.n is 7, not below 7; v.x is 2.5, below v.n (7)"},
      {"v.x / 3 > 1 or v.x + 1e-9 <= 2.5", "v.x / 3 is 0.833333, below 1; v.x + 1e-09 is 2.500000001, above 2.5"},
      {"not v.b or v.n in [1, 2]", "v.b is true; v.n is 7, so v.n in [1, 2] is false"},
      {"not missing(v.gone)", "v.gone is missing"},
      {"v.b and exists w in C: w.n > v.n", "there is no w in C where w.n > v.n"},
      {"avg(w in C: w.n) < 5", "avg(w in C: w.n) is 7, above 5"},
      {"not exists w in C: w.s == v.s", "w.s is \"a\", the same as v.s"},
      {"false", ""},
  };
  for (const auto& [formula, reason] : cases) {
    for (const infuse::Engine engine : {infuse::Engine::automatic, infuse::Engine::pcc}) {
      infuse::Checker checker = checker_for(prelude + "constraint c: forall v in C: " + formula, {.engine = engine});
      const infuse::Outcome outcome =
          checker.push("R", {{"at", at(0s)}, {"n", 7}, {"x", 2.5}, {"s", "a"}, {"b", true}});
      CHECK(checker.violations().at(0).reason() == reason);
      checker.drain();
      CHECK(outcome.events.at(0).violation.reason() == reason);
    }
  }
}

TEST_CASE("a rule that can never fire, or always will, gets a warning, and one beside it does not") {
  const std::string pair = "forall a in Now, b in Now: ", recent = "forall a in Recent, b in Recent: ";
  const std::tuple<std::string, std::string, const char*> cases[]{
      {"forall r in Now: r.celsius > 0 or r.celsius < 30", "forall r in Now: r.celsius > 30 or r.celsius < 30",
       "can never fire"},
      {"forall r in Now: r.celsius < 0 and r.celsius > 30", "forall r in Now: r.celsius <= 30 and r.celsius >= 30",
       "will always fire"},
      {"forall r in Now where r.room == \"a\" and r.room == \"b\": false",
       "forall r in Now where r.room == \"a\": false", "can never fire"},
      {pair + "a.room == b.room and a.at < b.at implies false",
       pair + "a.celsius == b.celsius and a.at < b.at implies false", "can never fire"},
      {recent + "b.at - a.at >= 10s implies false", recent + "b.at - a.at > 9s implies false", "can never fire"},
      {recent + "a.room == b.room and a.celsius - b.celsius < 5",
       recent + "a.room == b.room and a.celsius == b.celsius", "will always fire"},
      {"forall a in Reading, b in Reading: a == b", "forall a in Reading, b in Now: a == b", "can never fire"},
      {"forall a in Reading: not exists b in S: true", "forall a in Now: not exists b in S: true", "can never fire"},
      {"exists r in Reading: r.celsius > 0", "exists r in Now: r.celsius > 0", "will always fire"},
      {"forall r in Reading: r.celsius < 9 alarm a on c for 1s", "forall r in Now: r.celsius < 9 alarm a on c for 1s",
       "can never fire"},
      {"forall r in Reading: r.celsius < 9 alarm a on c",
       "forall r in Reading: r.celsius < 9 alarm a on c clear after 1s", "once for each record"},
      {"forall s in S: s.n > 0 record T { n: int = previous(n) + 1 }",
       "forall s in S: s.n > 0 record T { n: int = coalesce(previous(n), 0) + 1 }", "always missing"},
  };
  for (const auto& [dead, sound, warning] : cases) {
    const std::string head = rooms + "record S { n: int } constraint c: ";
    CAPTURE(dead);
    CHECK_THAT(infuse::explain(Rules::parse(head + dead)), says(warning));
    CHECK(infuse::warnings(Rules::parse(head + sound)) == Lines{});
  }
}

TEST_CASE("unknown tests are counted for each constraint") {
  infuse::Checker checker = checker_for(rooms + R"(
    constraint pairs: forall a in Recent, b in Recent: abs(a.celsius - b.celsius) < 9
    constraint guarded: forall r in Now: coalesce(r.celsius, 0) < 9 or missing(r.celsius))");
  for (const infuse::Value celsius : {infuse::Value{}, infuse::Value{1}, infuse::Value{}})
    read(checker, 0s, "attic", celsius);
  const std::vector<infuse::ConstraintStats> stats = checker.stats().constraints;
  CHECK(std::tuple{stats[0].unknown, stats[1].unknown, stats[2].unknown} == std::tuple{2, 2, 0});
}

TEST_CASE("a matcher does not pass what was not checked, and its failure reads as one") {
  infuse::Checker checker = checker_for(rooms + "constraint each: forall r in Reading: r.celsius < 30");
  checker.push("Reading", {{"at", at(0s)}, {"room", "attic"}, {"celsuis", 500}});
  const auto holds = infuse::holds("cool");
  CHECK(!holds.match(checker));
  CHECK_THAT(holds.describe(), says("expected cool to hold, but") && says("unknown field 'celsuis'"));
  CHECK_THAT(checker, holds.despite_refusals() && infuse::holds("each").despite_refusals());
  read(checker, 0s, "attic", 500);
  CHECK(!holds.match(checker));
  CHECK_THAT(holds.describe(), says("expected cool to hold, but it has these violations"));
  CHECK_THAT(checker, !infuse::holds("each").despite_refusals());
}
