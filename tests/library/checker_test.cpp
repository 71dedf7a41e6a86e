#include <locale>
#include <unordered_set>

#include <infuse/fmt.hpp>

#include "support/rules.hpp"

namespace {

using infuse::Batch;
using infuse::Checker;
using infuse::field;
using infuse::holds;
using infuse::Outcome;
using infuse::UsageError;
using infuse::violated_by;
using Reason = infuse::Refusal::Reason;

const std::string sensors = R"(
  record Reading { at: time, sensor: text, celsius: real, battery: int? }
  record Limit { most: real }
  context Recent of Reading keep 10s
  context Limits of Limit managed
  constraint cool "Too hot": forall r in Recent, l in Limits: r.celsius <= l.most
  constraint steady: forall a in Recent, b in Recent: a.sensor == b.sensor implies b.celsius - a.celsius < 50
)";

infuse::Fields reading(infuse::Duration time, double celsius, const std::string& sensor = "s") {
  return {{"at", at(time)}, {"sensor", sensor}, {"celsius", celsius}};
}

Reason only_refusal(const Outcome& outcome) {
  REQUIRE(outcome.refusals.size() == 1);
  return outcome.refusals[0].reason;
}

struct Reading {
  std::chrono::system_clock::time_point at;
  std::string sensor;
  float celsius;
  std::optional<std::uint8_t> battery;
  int number;

  [[nodiscard]] std::string_view name() const { return sensor; }
};

infuse::Source<Reading> readings_of(Checker& checker) {
  return checker.source<Reading>("Reading", field("at", &Reading::at), field("sensor", &Reading::name),
                                 field("celsius", &Reading::celsius), field("battery", &Reading::battery),
                                 infuse::id_from(&Reading::number));
}

}  // namespace

TEST_CASE("a violation matches its clearing, and outlives its checker") {
  std::unordered_set<infuse::Violation> seen;
  {
    Checker checker = checker_for(sensors);
    checker.add("Limits", "max", {{"most", 90}});
    const Outcome raised =
        checker.push("Reading", reading(1s, 95.5, "a name too long to fit a small string"), {"hot", 42});
    CHECK(checker.next_due() == at(11s));
    const Outcome cleared = checker.advance(at(1h));
    CHECK(brief(cleared) == Lines{"-cool hot max"});
    CHECK(cleared.events[0].time == at(11s));
    seen = {raised.events.at(0).violation, cleared.events[0].violation};
  }
  REQUIRE(seen.size() == 1);
  const infuse::Violation& violation = *seen.begin();
  CHECK(violation.message() == "Too hot");
  CHECK(violation["r"].get<std::string>("sensor") == "a name too long to fit a small string");
  CHECK(violation["r"].get<infuse::Time>("at") == at(1s));
  CHECK(violation["r"].tag() == 42);
  CHECK_FALSE(violation["r"].get<std::optional<int>>("battery"));
  CHECK_FALSE(violation.find("x"));
  CHECK_THROWS_AS(violation["x"], UsageError);
  CHECK_THROWS_WITH(violation["r"].get<int>("celsius"), says("is a real, not an int"));
  CHECK_THROWS_WITH(violation["r"]["celcius"], says("did you mean 'celsius'?"));
}

TEST_CASE("bad data is refused by itself, and the rest of the batch goes on") {
  Checker checker = checker_for(sensors);
  Batch batch{checker.rules()};
  batch.push("Reading", reading(20s, 0))
      .push("Reading", {{"at", at(99s)}, {"sensor", "s"}})
      .push("Reading", {{"at", at(99s)}, {"sensor", 7}, {"celsius", 1}})
      .push("Reading", reading(99s, std::numeric_limits<double>::infinity()))
      .push("Reading", {{"at", std::chrono::sys_days::max()}, {"sensor", "s"}, {"celsius", 1}})
      .push("Reading", {{"at", at(99s)}, {"sensor", "s"}, {"celsius", 1}, {"batery", 1}})
      .push("Reading", reading(10s, 0))
      .remove("Limits", "none")
      .push("Reading", reading(11s, 60));
  const Outcome outcome = checker.apply(batch);
  CHECK(brief(outcome) == Lines{"+steady 1 8"});
  const Lines expected{
      "'celsius' is missing", "must be a text",          "not finite",
      "outside the years",    "did you mean 'battery'?", "record 1 moved the clock to 1970-01-01T00:00:20.000Z",
      "no \"none\" in Limits"};
  REQUIRE(outcome.refusals.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK(outcome.refusals[i].index == i + 1);
    CHECK_THAT(outcome.refusals[i].message, says(expected[i]));
  }
  const infuse::Stats stats = checker.stats();
  CHECK(std::tuple{stats.records, stats.steps, stats.late, stats.missed_contexts, stats.refused} ==
        std::tuple{8, 2, 2, 1, 7});
}

TEST_CASE("a group is taken or refused whole, and a batch is a value") {
  Checker checker = checker_for(sensors);
  checker.push("Reading", reading(0s, 40));
  Batch group{checker.rules()};
  group.add("Limits", 7, {{"most", 1}}).remove("Limits", "old");
  std::optional<Batch> original = Batch{checker.rules()}.group(group);
  const Batch copy = *original;
  original.reset();
  CHECK(copy.size() == 1);
  CHECK(only_refusal(checker.apply(copy)) == Reason::bad_id);
  CHECK_THAT(checker, holds("cool"));
  checker.add("Limits", "old", {{"most", 2}});
  CHECK(brief(checker.apply(copy)) == Lines{"-cool 1 old", "+cool 1 7"});
  CHECK(brief(checker.remove("Limits", "7")) == Lines{"-cool 1 7"});
}

TEST_CASE("a programming mistake throws before anything changes") {
  Checker checker = checker_for(sensors);
  CHECK_THROWS_WITH(checker.push("Readings", {}), says("did you mean 'Reading'?"));
  CHECK_THROWS_WITH(checker.push("Limit", {{"most", 1}}), says("feeds no context"));
  CHECK_THROWS_WITH(checker.add("Recent", "x", {}), says("not a managed context"));
  CHECK_THROWS_WITH(checker.holds("col"), says("did you mean 'cool'?"));
  CHECK_THROWS_WITH(checker.apply(Batch{infuse::Rules::parse(sensors)}), says("other rules"));
  CHECK_THROWS_AS(Batch{checker.rules()}.group(Batch{checker.rules()}.advance(at(0s))), UsageError);
  CHECK(checker.stats().records == 0);
}

TEST_CASE("a source takes the application's structs, and survives the checker's move") {
  std::optional<Checker> moved;
  Checker checker = checker_for(sensors);
  const infuse::Source<Reading> readings = readings_of(checker);
  moved = std::move(checker);

  const std::vector<Reading> many{{at(0s), "s", 0, 80, 100}, {at(1s), "t", 99, std::nullopt, 101}};
  CHECK(readings.push(many).events.empty());
  CHECK(brief(readings.push({at(2s), "s", 70, 79, 102})) == Lines{"+steady 100 102"});
  CHECK(brief(readings.push({at(2s), "t", 0, 79, 103}, "mine")) == Lines{"+steady mine 101"});
  CHECK_THAT(*moved, violated_by("steady", {{100, 102}, {"mine", 101}}));
  CHECK(moved->violations()[0]["a"].get<int>("battery") == 80);

  const auto limits = moved->source<double>("Limit", field("most", [](double most) { return most; }));
  CHECK(brief(limits.add("Limits", "max", 90)) == Lines{"+cool 101 max"});
  moved.reset();
  CHECK_THROWS_WITH(readings.push(many), says("gone"));
}

TEST_CASE("a source reads no further than an array's end, and refuses an object whose getter throws") {
  struct Tag {
    char code[2];
    char next;
  };
  Checker checker =
      checker_for("record T { code: text, n: int } context C of T keep all constraint c: forall t in C: false");
  const auto getter = [](const Tag& tag) { return tag.next == '!' ? throw 1 : 0; };
  const auto tags = checker.source<Tag>("T", field("code", &Tag::code), field("n", getter));
  const Outcome outcome = tags.push(std::vector<Tag>{{{'a', 'b'}, '!'}, {{'c', 'd'}, 'e'}});
  CHECK(only_refusal(outcome) == Reason::bad_field);
  CHECK(outcome.events.at(0).violation["t"].get<std::string>("code") == "cd");
}

TEST_CASE("two checkers' violations are equal only if their records are") {
  const auto violation = [](int n) {
    return checker_for("record R { n: int } context C of R keep all constraint c: forall r in C: false")
        .push("R", {{"n", n}})
        .events.at(0)
        .violation;
  };
  CHECK(violation(1) == violation(1));
  CHECK(violation(1) != violation(2));
}

TEST_CASE("binding a struct reports every mismatch") {
  Checker checker = checker_for(sensors);
  CHECK_THROWS_WITH(
      checker.source<Reading>("Reading", field("sensr", &Reading::sensor), field("at", &Reading::celsius)),
      says("did you mean 'sensor'?") && says("'at' is a time, but its member is a real") &&
          says("'celsius' is not bound"));
}

TEST_CASE("the element cap refuses the record that would pass it, once its expiries are done") {
  Checker checker = checker_for(sensors, {.max_elements = 2});
  checker.push("Reading", reading(0s, 0));
  checker.add("Limits", "max", {{"most", 90}});
  CHECK(only_refusal(checker.push("Reading", reading(9s, 99))) == Reason::too_many_elements);
  CHECK(only_refusal(checker.add("Limits", "other", {{"most", 1}})) == Reason::too_many_elements);
  CHECK(checker.add("Limits", "max", {{"most", 80}}).refusals.empty());
  CHECK(brief(checker.push("Reading", reading(10s, 85))) == Lines{"+cool 3 max"});

  Checker latest = checker_for("record R { k: int } context C of R keep last 1 per k", {.max_elements = 1});
  latest.push("R", {{"k", 1}});
  CHECK(latest.push("R", {{"k", 1}}).refusals.empty());
  CHECK(only_refusal(latest.push("R", {{"k", 2}})) == Reason::too_many_elements);
}

TEST_CASE("reorder sorts what is a little out of order, and max_jump refuses the far future") {
  Checker checker = checker_for(sensors, {.reorder = 15s, .max_jump = 1h});
  CHECK(checker.push("Reading", reading(12s, 0)).events.empty());
  CHECK(checker.push("Reading", reading(2h, 0)).refusals.empty());
  CHECK(only_refusal(checker.push("Reading", reading(1s, 99))) == Reason::too_far_ahead);
  checker.push("Reading", reading(3s, 0));
  CHECK(checker.next_due() == at(16s));
  CHECK(brief(checker.advance(at(18s))) == Lines{"+steady 4 3"});
  CHECK(checker.clock() == at(3s));
  CHECK(brief(checker.catch_up()) == Lines{"-steady 4 3"});
  CHECK(checker.stats().late == 0);
  checker.advance(at(20s));
  checker.remove("Limits", "none");
  CHECK_FALSE(checker.catch_up().refusals.at(0).index);
}

TEST_CASE("results print as text, whatever the locale") {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale{std::locale::classic(), new DecimalComma});
  // Where it is installed, this changes strtod and printf too.
  const bool c_locale_too = std::setlocale(LC_ALL, "de_DE.UTF-8") != nullptr;
  Checker checker = checker_for(sensors + "constraint fine \"1.5\": forall r in Recent: r.celsius < 1234.5");
  checker.push("Reading", reading(0s, 1234.25));
  const Outcome outcome = checker.push("Reading", reading(1500ms, 1234.75, "\x1b[2J\n"), 12345);
  const std::string streamed = printed(outcome), formatted = fmt::format("{}", outcome);
  std::locale::global(before);

  CAPTURE(c_locale_too);
  CHECK(streamed ==
        "1970-01-01T00:00:01.500Z raised fine: 1.5\n"
        "  r = Reading 12345 {at: 1970-01-01T00:00:01.500Z, sensor: \"\\u001b[2J\\u000a\", celsius: 1234.75, battery: "
        "missing}\n"
        "  because r.celsius is 1234.75, above 1234.5\n");
  CHECK(formatted == streamed);
  CHECK_THAT(fmt::format("{} {}", checker.stats(), outcome.events.at(0).violation["r"]), says("fine: 1 raised"));
}

TEST_CASE("a matcher that fails shows the offending records") {
  Checker checker = checker_for(sensors);
  checker.add("Limits", "max", {{"most", 90}});
  checker.push("Reading", reading(0s, 91));
  const auto matcher = holds("cool");
  CHECK_FALSE(matcher.match(checker));
  CHECK_THAT(matcher.describe(), says("celsius: 91") && says("l = Limit max {most: 90}"));
  CHECK_FALSE(violated_by("cool", {{2, "max"}}).match(checker));
}

TEST_CASE("a sink takes what it has functions for, and the rest stays in the outcome") {
  Checker checker = checker_for(sensors), plain = checker_for(sensors);
  Outcome taken;
  checker.deliver_to({.on_event = [&](const infuse::Event& event) {
    taken.events.push_back(event);
    CHECK_THROWS_WITH(checker.stats(), says("already in a call"));
  }});
  const auto feed = [](Checker& fed) {
    return fed.apply(
        Batch{fed.rules()}.push("Reading", reading(0s, 0)).push("Reading", {}).push("Reading", reading(1s, 99)));
  };
  const Outcome rest = feed(checker);
  CHECK((taken.events == feed(plain).events && taken.events.size() == 1));
  CHECK((rest.events.empty() && rest.refusals.size() == 1));

  checker.deliver_to({.on_refusal = [&](const infuse::Refusal& refusal) { taken.refusals.push_back(refusal); }});
  CHECK(checker.remove("Limits", "none").refusals.empty());
  CHECK(only_refusal(taken) == Reason::bad_id);
  CHECK(brief(checker.drain()) == Lines{"-steady 1 3"});
}

TEST_CASE("a step that would pass the limit on violations names its constraint, and the checker has failed") {
  const infuse::Engine engine = GENERATE(infuse::Engine::automatic, infuse::Engine::infuse);
  const bool in_one_step = GENERATE(false, true);
  Checker checker = checker_for(sensors, {.engine = engine, .max_violations = 3});
  std::size_t events = 0;
  checker.deliver_to({.on_event = [&events](const infuse::Event&) { ++events; }});
  Batch batch{checker.rules()};
  batch.add("Limits", "high", {{"most", 5}});
  for (int i = 0; i < 9; ++i) batch.push("Reading", reading(i * 1s, in_one_step && i > 2 ? 1 : 9));
  batch.add("Limits", "low", {{"most", 0}});
  CHECK_THROWS_MATCHES(checker.apply(batch), infuse::TooManyViolations,
                       Catch::Matchers::Message("constraint 'cool' would pass the limit of 3 standing violations"));
  CHECK(events == 3);
  CHECK_THROWS_WITH(checker.drain(), says("has failed"));
}

TEST_CASE("with no schedule, an event has its own instant however the calls are cut") {
  const infuse::Engine engine = GENERATE(infuse::Engine::automatic, infuse::Engine::infuse);
  Checker checker = checker_for(R"(
    record R { at: time, x: int } context C of R keep 100s context D of R where x < 0 keep 100s
    constraint c: forall a in C, b in C: a.x < 5 or exists d in D: d.x * a.x == b.x)",
                                {.engine = engine});
  Batch batch{checker.rules()};
  for (const auto& [time, x] : {std::pair{0s, 1}, {10s, 9}, {20s, 1}, {90s, 1}})
    batch.push("R", {{"at", at(time)}, {"x", x}});
  CHECK(checker.apply(batch).events.at(0).time == at(10s));
}

TEST_CASE("a getter may return its text by value") {
  struct Plate {
    std::array<char, 7> letters;
    operator std::string_view() const { return {letters.data(), letters.size()}; }
  };
  Checker checker = checker_for(
      "record Car { a: text, b: text?, c: text } context X of Car keep all constraint k: forall x in X: false");
  const auto cars = checker.source<char>("Car",
                                         field("a",
                                               [](char c) {
                                                 return Plate{{c, 'B', '1', '2', 'C', 'D', 'E'}};
                                               }),
                                         field("b",
                                               [](char c) {
                                                 return std::optional{Plate{{c, 'Y', '9', '9', 'Z', 'Z', 'Z'}}};
                                               }),
                                         field("c", [](char c) { return std::string(20, c); }));
  CHECK_THAT(printed(cars.push('A')), says(R"({a: "AB12CDE", b: "AY99ZZZ", c: "AAAAAAAAAAAAAAAAAAAA"})"));
}

TEST_CASE("a value is not read as a type that it does not fit") {
  using infuse::Value;
  using namespace std::chrono;
  const Value last_day{sys_days{9999y / 12 / 31}};
  CHECK_THROWS_WITH(last_day.get<sys_time<nanoseconds>>(), says("does not fit"));
  CHECK(last_day.get<sys_days>() == sys_days{9999y / 12 / 31});
  CHECK_THROWS_AS(Value{1e300}.get<float>(), UsageError);
  CHECK_THROWS_AS((Value{1h}.get<duration<int, std::micro>>()), UsageError);
  CHECK_THROWS_AS((Value{-1us}.get<duration<std::uint64_t, std::micro>>()), UsageError);
  CHECK(Value{-1500ms}.get<seconds>() == -2s);
  CHECK(Value{1500ms}.get<duration<double>>() == 1.5s);
}
