#include <fstream>
#include <sstream>

#include <infuse/adapt/driver.hpp>

#include "adapt/machines.hpp"
#include "support/catch.hpp"

using namespace infuse::adapt;
using namespace std::chrono_literals;

namespace {

using Told = std::vector<std::string>;

Runner::Time at(infuse::Duration since_1970) { return Runner::Time{since_1970}; }

/// With the time of day, and not the date.
std::string line_for(const Runner::Event& event) {
  std::ostringstream text;
  text << event;
  return text.str().substr(event.time ? std::string_view{"1970-01-01T00:"}.size() : 0);
}

Told told(const std::vector<Runner::Event>& events) {
  Told lines(events.size());
  std::ranges::transform(events, lines.begin(), line_for);
  return lines;
}

const char* const climber = R"(machine Climber
  sensor Battery every 1s: charge  sensor Rc every 100ms: kill, mode  setting lights
  assume charge <= 100  initially charge == 100 and mode == "manual" and lights == "off"
  state Climb initial  state Return invariant charge > 5  state Off
  rule Kill: Climb -> Off when kill priority 0
  rule GoHome: Climb -> Return when charge < 20 and mode != "manual" do lights = "blink"
  always not kill or in Off)";

Runner careful_climber() {
  const Machine machine = Machine::parse(climber);
  Runner runner{machine, verify(machine, {Method::running, true}).findings};
  runner.report("Rc", {{"mode", "auto"}}, at(0s));
  return runner;
}

}  // namespace

TEST_CASE("a report gives the firings, each with the settings that it writes") {
  Runner runner{Machine::parse(climber)};
  CHECK(told(runner.start()) == Told{R"(started in Climb, lights = "off")"});
  CHECK(runner.report("Battery", {{"charge", 19}}).empty());
  const auto events = runner.report("Rc", {{"mode", "never heard of"}}, at(1500ms));
  REQUIRE(events.size() == 1);
  CHECK(events[0].json() == R"({"event":"fired","rule":"GoHome","from":"Climb","to":"Return",)"
                            R"("time":"1970-01-01T00:00:01.500Z","settings":{"lights":"blink"}})");
  CHECK(runner.state() == "Return");
  CHECK(std::get<std::string>(runner.value("mode")) == "never heard of");
}

TEST_CASE("bad data is refused and a mistake throws, and neither changes anything") {
  Runner runner{Machine::parse(climber)};
  const std::string before = runner.save();
  CHECK(told(runner.report("Battery", {{"charge", 100.5}})) ==
        Told{"refused: in Climb: Battery reports charge == 100.5, which breaks the assumption on line 3"});
  CHECK(runner.report("Battery", {{"charge", std::nan("")}}).at(0).kind == Runner::Event::Kind::refused);
  CHECK_THROWS_WITH(runner.report("Batery", {}), says("did you mean 'Battery'"));
  CHECK_THROWS_WITH(runner.report("Rc", {{"kill", true}, {"charge", 1}}, at(1s)), says("not a variable of Rc"));
  CHECK_THROWS_WITH(runner.report("Rc", {{"lights", "on"}}), says("not a variable of Rc"));
  CHECK_THROWS_WITH(runner.report("Rc", {{"kill", 1}}), says("'kill' is true or false, so it cannot be 1"));
  CHECK(runner.save() == before);
}

TEST_CASE("the runner reports the machine's faults, and goes on") {
  const auto start_of = [](const std::string& rules) {
    const Told lines = told(Runner{Machine::parse("machine M setting a state S initial state T " + rules)}.start());
    CHECK(lines.at(0) == "started in S, not a");
    return Told(lines.begin() + 1, lines.end());
  };
  CHECK(start_of("rule P: S -> T when true rule Q: S -> S when true") ==
        Told{"nondeterminism: P in S: it is enabled together with Q, and goes first", "P: S -> T"});
  CHECK(start_of("rule P: S -> T when true do a rule Q: T -> S when true") ==
        Told{"P: S -> T, a", "Q: T -> S", "cycle: P in S: it does not fire, as that would close a loop"});
  CHECK(start_of("assume not a rule P: S -> T when true do a") ==
        Told{"assumption_violation: P in S: it does not fire, as its action breaks the assumption on line 1"});

  Runner runner{Machine::parse(climber)};
  runner.report("Rc", {{"mode", "auto"}});
  CHECK(told(runner.report("Battery", {{"charge", 5}})).at(1) ==
        "invariant_violation: in Return: 'invariant charge > 5' is false");
  CHECK(told(runner.report("Rc", {{"kill", true}})) ==
        Told{"always_violation: in Return: 'always not kill or in Off' is false"});
  CHECK(runner.report("Battery", {{"charge", 6}}).empty());
  CHECK(runner.report("Battery", {{"charge", 4}}).size() == 1);
}

TEST_CASE("a call ends even if the machine would count for ever", "[no-sanitizer]") {
  const Runner runner{counter_machine(30)};
  CHECK(runner.start().size() == 10'002);
  CHECK_THAT(runner.start().back().message, says("has not settled"));
}

TEST_CASE("a rule with a hazard waits for its safe delay, and fires only if it is still enabled") {
  Runner runner = careful_climber();
  CHECK(told(runner.report("Battery", {{"charge", 10}}, at(1s))) ==
        Told{"00:01.000Z held: GoHome in Climb: it waits 100ms for other sensors"});
  CHECK(runner.report("Battery", {{"charge", 9}}, at(1050ms)).empty());
  CHECK(runner.next_due() == at(1100ms));
  CHECK(runner.advance(at(1099ms)).empty());
  const std::string fired = R"(00:01.100Z GoHome: Climb -> Return, lights = "blink")";
  CHECK(told(Runner{runner}.advance(at(1100ms))) == Told{fired});
  CHECK(told(Runner{runner}.report("Battery", {{"charge", 50}}, at(9s))) == Told{fired});
  CHECK(told(Runner{runner}.report("Rc", {{"kill", true}}, at(1100ms))) == Told{"00:01.100Z Kill: Climb -> Off"});
  CHECK(runner.report("Battery", {{"charge", 50}}, at(1100ms)).empty());
  CHECK(!runner.next_due());

  const Machine phone = machine_named("phone_adapter");
  CHECK_NOTHROW(Runner{phone, verify(phone, {.hazards = true}).findings});
  CHECK_THROWS_AS((Runner{runner.machine(), verify(phone, {.hazards = true}).findings}), std::invalid_argument);
  const Machine untimed =
      Machine::parse("machine M sensor X: a sensor Y: b state S initial state T rule R: S -> T when a and not b");
  CHECK_THROWS_WITH((Runner{untimed, verify(untimed, {Method::running, true}).findings}),
                    says("a period with 'every'"));
}

TEST_CASE("the state that the first release saved is restored") {
  std::ostringstream sample;
  sample << std::ifstream{cases_directory() / "climber.1.runner", std::ios::binary}.rdbuf();
  Runner runner = Runner::restore(Machine::parse(climber), sample.str());
  CHECK(std::get<double>(runner.value("charge")) == 10.25);
  CHECK(std::get<std::string>(runner.value("mode")) == "auto");
  CHECK(told(runner.advance(at(2s))) == Told{R"(00:01.100Z GoHome: Climb -> Return, lights = "blink")"});
}

TEST_CASE("a saved state that is damaged, or does not fit, is refused by name") {
  Runner runner = careful_climber();
  runner.report("Battery", {{"charge", 10.25}}, at(1s));
  const std::string saved = runner.save();
  for (std::size_t i = 0; i < saved.size(); ++i) {
    std::string damaged = saved;
    damaged[i] ^= 1;
    CHECK_THROWS_AS(Runner::restore(runner.machine(), damaged), infuse::SnapshotError);
    CHECK_THROWS_WITH(Runner::restore(runner.machine(), saved.substr(0, i)), says("cut short"));
  }
  CHECK_THROWS_WITH(Runner::restore(runner.machine(), "infuse snapshot\n"), says("not that of a runner"));
  CHECK_THROWS_WITH(Runner::restore(runner.machine(), "infuse runner\n\2 and then more"), says("later version, 2"));

  const auto into = [&](const std::string& text) { return Runner::restore(Machine::parse("machine " + text), saved); };
  CHECK_THROWS_WITH(into("Other state Climb initial"), says("is that of Climber"));
  CHECK_THROWS_WITH(into("Climber state Up initial"), says("is in Climb"));
  CHECK_THROWS_WITH(into("Climber setting charge state Climb initial"), says("'charge', which is now true or false"));
  CHECK_THROWS_WITH(into("Climber setting charge initially charge == 50 assume charge > 20 state Climb initial"),
                    says("assumption"));
  CHECK(std::get<bool>(into("Climber setting fresh initially fresh state Climb initial").value("fresh")));
}

namespace {

const char* const room_rules = R"(
  record Room { at: time, name: text, celsius: real?, people: int, open: bool } record Unused { at: time, level: real }
  context Now of Room passed keep last 1 per name
  constraint sane: forall r in Room: r.people >= 0  resolve sane drop r
  context Latest of Room keep last 1
  constraint cool: forall r in Latest: r.celsius < 30  alarm hot on cool per r.name)";

infuse::Checker room_checker() { return infuse::Checker{infuse::Rules::parse(room_rules), {.all_verdicts = true}}; }

}  // namespace

TEST_CASE("passed records and open alarms drive a machine") {
  const Machine machine = Machine::parse(R"(machine M
    sensor Room: name, celsius, people, open  sensor Health: hot
    initially name == "" and celsius == 20 and people == 0
    state Calm initial  state Busy  state Hot
    rule Fill: Calm -> Busy when people > 3 and open and name == "hall" and celsius > 21
    rule Warn: * except Hot -> Hot when hot priority 0
    rule Relax: Hot -> Calm when not hot)");
  infuse::Checker checker = room_checker();
  Told lines;
  std::size_t drops = 0;
  const auto note = [&](const Runner::Event& event) { lines.push_back(line_for(event)); };
  Driver driver{checker, Runner{machine}, note, {.on_verdict = [&](const infuse::Verdict& verdict) {
                  drops += verdict.passed() ? 0 : 1;
                }}};
  infuse::Duration now{};
  const auto push = [&](const char* name, std::optional<double> celsius, int people) {
    checker.push("Room",
                 {{"at", at(now += 1s)}, {"name", name}, {"celsius", celsius}, {"people", people}, {"open", true}});
    driver.advance(checker.clock());
    return std::exchange(lines, {});
  };
  CHECK(push("hall", 22, 1) == Told{"started in Calm"});
  CHECK(push("hall", 10, -1).empty());
  CHECK(drops == 1);
  CHECK(push("hall", std::nullopt, 4) == Told{"00:03.000Z Fill: Calm -> Busy"});
  CHECK(push("hall", 31, 0) == Told{"00:04.000Z Warn: Busy -> Hot"});
  CHECK(push("attic", 31, 0).empty());  // one key closes as the other opens

  std::stringstream snapshot;
  checker.save(snapshot, driver.runner().save());
  auto [restored, bookmark] = infuse::Checker::restore(snapshot, {.all_verdicts = true});
  const Driver resumed{restored, Runner::restore(machine, bookmark), note};
  CHECK(std::exchange(lines, {}) == Told{"00:05.000Z started in Hot"});
  CHECK(Driver{restored, Runner{machine}, nullptr}.runner().state() == "Hot");

  CHECK(push("attic", 20, 0) == Told{"00:06.000Z Relax: Hot -> Calm"});
}

TEST_CASE("a runner that is restored into an edited machine settles at once") {
  const std::string machine = R"(machine H sensor Health: silent setting power initially power == "on"
    state Heating initial state Safe )";
  Runner runner{Machine::parse(machine)};
  runner.report("Health", {{"silent", true}});
  const Machine edited = Machine::parse(machine + R"(rule Trip: Heating -> Safe when silent do power = "off")");
  const Runner restored = Runner::restore(edited, runner.save());
  CHECK(restored.state() == "Safe");
  CHECK(told(restored.start()) ==
        Told{R"(started in Heating, power = "on")", R"(Trip: Heating -> Safe, power = "off")"});
}

TEST_CASE("a reload that would break a driver is refused") {
  const auto rules_with = [](const std::string& field) {
    return infuse::Rules::parse("record R { at: time, " + field + ": real? } constraint any: forall r in R: true");
  };
  infuse::Checker checker{rules_with("x"), {.all_verdicts = true}};
  const Machine machine =
      Machine::parse("machine M sensor R: x initially x == 20 state S initial state T rule Hot: S -> T when x > 60");
  const Driver driver{checker, Runner{machine}, nullptr};
  CHECK_THROWS_AS(checker.reload(rules_with("y")), infuse::UsageError);
  checker.push("R", {{"at", at(1s)}, {"x", 70}});
  CHECK(driver.runner().state() == "T");
}

TEST_CASE("a sensor variable that the rules cannot feed is refused") {
  infuse::Checker checker = room_checker();
  const auto connect = [&](const std::string& text) {
    const Driver driver{checker, Runner{Machine::parse("machine M state S initial\n" + text, "m")}, nullptr};
  };
  CHECK_THROWS_WITH(connect("sensor Room: opn"),
                    says("m:2:14: 'opn' is neither an alarm nor a field of Room; did you mean 'open'?"));
  CHECK_THROWS_WITH(connect("sensor Rom: open"), says("a record type named Rom"));
  CHECK_THROWS_WITH(connect("sensor Room: people"),
                    says("is true or false here, but its field in Room has the type int"));
  CHECK_THROWS_WITH(connect("sensor X: hot initially hot == 1"), says("an alarm is true or false"));
  CHECK_THROWS_WITH(connect("sensor Unused: level initially level == 1"), says("can never change"));
  checker = infuse::Checker{infuse::Rules::parse(room_rules)};
  CHECK_THROWS_WITH(connect(""), says("all_verdicts"));
}
