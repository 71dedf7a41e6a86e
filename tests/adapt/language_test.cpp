#include <random>

#include "adapt/machines.hpp"
#include "support/catch.hpp"

using namespace infuse::adapt;
using namespace std::chrono_literals;

namespace {

/// `LINE:COLUMN: message` for each fault of a text.
std::string faults_of(const std::string& text) {
  std::string faults;
  try {
    Machine::parse(text);
  } catch (const infuse::LoadError& error) {
    for (const auto& fault : error.diagnostics()) {
      faults += fmt::format("{}{}:{}: {}", faults.empty() ? "" : "\n", fault.line, fault.column, fault.message);
    }
  }
  return faults;
}

/// The declarations start on line 2.
std::string faults_in(const std::string& declarations) {
  return faults_of("machine M sensor X: a, b, c state S initial\n" + declarations);
}

/// In how many of the eight assignments a formula over a, b and c holds.
std::string models_of(const std::string& formula) {
  const auto findings =
      verify(Machine::parse("machine M setting a, b, c state S initial rule R: S -> S when " + formula),
             {Method::local})
          .findings;
  return findings.at(0).kind == Kind::race ? findings[0].count : "0";
}

std::string repeated(const std::string& part, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += part;
  return text;
}

}  // namespace

TEST_CASE("operators bind as the grammar says") {
  CHECK(models_of("a or b and c") == "5");
  CHECK(models_of("(a or b) and c") == "3");
  CHECK(models_of("not a and b") == "2");
  CHECK(models_of("a implies b implies c") == "7");
  CHECK(models_of("(a implies b) implies c") == "5");
  CHECK(models_of("a or b implies c") == "5");
  CHECK(models_of("not not true") == "8");
  CHECK(models_of("a and false") == "0");
}

TEST_CASE("declarations come in any order, and each kind has its own names") {
  CHECK(faults_of("\xEF\xBB\xBF# é\r\nmachine n rule n:n->n when n do n state n initial sensor n every 1h:n#").empty());
  CHECK(faults_in("setting notable, order, iffy, _1 rule R: S -> S when notable or order priority 000000000").empty());
}

TEST_CASE("a syntax error names the place, what was expected and what was found") {
  CHECK(faults_of("") == "1:1: expected 'machine' and its name, found the end of the text");
  CHECK(faults_in("stat T") == "2:1: expected a declaration, found 'stat'; did you mean 'state'?");
  CHECK(faults_in("state when") == "2:7: expected the state's name, found the reserved word 'when'");
  CHECK(faults_in("state rule") == "2:7: expected the state's name, found the reserved word 'rule'");
  CHECK(faults_in("rule R: S S when a") == "2:11: expected ',' or '->', found 'S'");
  CHECK(faults_in("assume (a or b") == "2:15: expected 'and', 'or', 'implies' or ')', found the end of the text");
  CHECK(faults_in("assume a and é") == "2:14: expected a variable, 'not', 'true', 'false' or '(', found 'é'");
  CHECK(faults_in("rule R: S -> S when a do a,") == "2:28: expected a variable, found the end of the text");
  CHECK_THAT(faults_in("rule R: S -> S when a priority 1234567890"), says("2:32: expected a priority"));
  for (const std::string period : {"0s", "01s", "5", "5 s", "5sec", "1234567890ms", "-1s"}) {
    CHECK_THAT(faults_in("sensor Y every " + period + ": d"), says("2:16: expected a duration"));
  }
}

TEST_CASE("every broken declaration is reported, once") {
  CHECK(faults_in("setting 1 2 3\nassume a\nassume\nstate T invariant )") ==
        "2:9: expected a variable's name, found '1'\n"
        "5:1: expected a variable, 'not', 'true', 'false' or '(', found the reserved word 'state'\n"
        "5:19: expected a variable, 'not', 'true', 'false' or '(', found ')'");
}

TEST_CASE("declarations must fit together") {
  CHECK(faults_in("setting ready assume redy") == "2:22: unknown variable 'redy'; did you mean 'ready'?");
  CHECK(faults_in("rule R: Far -> S when a") == "2:9: unknown state 'Far'");
  CHECK(faults_in("setting a") == "2:9: variable 'a' is declared twice");
  CHECK(faults_in("sensor X: d") == "2:8: sensor 'X' is declared twice");
  CHECK(faults_in("state S") == "2:7: state 'S' is declared twice");
  CHECK(faults_in("rule R: S -> S when a rule R: S -> S when b") == "2:28: rule 'R' is declared twice");
  CHECK(faults_in("rule R: S, S -> S when a") == "2:12: 'S' is listed twice");
  CHECK(faults_in("rule R: S -> S when a do b, not b") == "2:33: 'b' is listed twice");
  CHECK(faults_in("initially a and a") == "2:17: 'a' is listed twice");
  CHECK_THAT(faults_in("initially a initially b"), says("2:13: a second 'initially'"));
  CHECK_THAT(faults_in("state T initial"), says("2:7: a second initial state"));
  CHECK_THAT(faults_in("assume a"), says("2:1: the initial assignment breaks this assumption"));
  CHECK_THAT(faults_of("machine M"), says("1:9: no state is initial"));
}

TEST_CASE("nesting and variables are limited, and chains are not") {
  CHECK(models_of(repeated("(", 200) + "a" + repeated(")", 200)) == "4");
  CHECK_THAT(faults_in("assume " + repeated("(", 5000)), says("limit of 200 levels"));
  CHECK_THAT(faults_in("assume " + repeated("not ", 5000)), says("limit of 200 levels"));
  CHECK(models_of(repeated("a implies ", 5000) + "b") == "6");
  CHECK_THAT(faults_in("setting v" + repeated(",v", 16'384)), says("more variables than the limit of 16384"));
}

TEST_CASE("a damaged text is either refused with a place, or verified") {
  std::mt19937 random{7};
  std::size_t refused = 0;
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    std::string text = builder_of(small_blueprint(seed)).text();
    const std::string piece = text.substr(random() % text.size(), random() % 12);
    const std::size_t place = random() % text.size();
    text.replace(place, random() % 12, seed % 4 == 0 ? std::string(1, static_cast<char>(random())) : piece);
    INFO(text);
    const std::string faults = faults_of(text);
    CHECK(!faults.starts_with("0:"));
    if (faults.empty()) CHECK_NOTHROW(verify(Machine::parse(text)));
    refused += faults.empty() ? 0 : 1;
  }
  CHECK(refused > 100);
}

TEST_CASE("the builder writes the machine that it builds") {
  MachineBuilder builder{"M"};
  builder.rule({.name = "R", .from = {"S", "T"}, .to = "T", .when = "a # why", .priority = 2, .action = {"not b"}})
      .sensor("X", {"a", "c"}, 90s)
      .setting("b")
      .assume("a implies b")
      .initially({"b", "not a"})
      .state({.name = "S", .initial = true})
      .state({.name = "T", .invariant = "b"});
  CHECK(builder.text() ==
        "machine M\nrule R: S, T -> T when a # why\n priority 2 do not b\nsensor X every 90s: a, c\nsetting b\n"
        "assume a implies b\ninitially b and not a\nstate S initial\nstate T invariant b\n");
  CHECK(builder.build().name() == "M");
}

TEST_CASE("a user's text cannot declare anything through the builder") {
  MachineBuilder builder{"M"};
  CHECK_THROWS_WITH(builder.rule({"R", {"S"}, "S", "a priority 0"}),
                    says("<condition of R>:1:3: expected nothing more"));
  CHECK_THROWS_WITH(builder.rule({"R", {}, "S", "a"}), says("<sources of R>:1:1: expected a name"));
  CHECK_THROWS_AS(builder.rule({"R", {"S"}, "S", "a", 1, {"a, b"}}), infuse::LoadError);
  CHECK_THROWS_AS(builder.state({"S initial"}), infuse::LoadError);
  CHECK_THROWS_AS(builder.assume("true state T"), infuse::LoadError);
  CHECK_THROWS_AS(builder.setting("state"), infuse::LoadError);
  CHECK(builder.text() == "machine M\n");
  CHECK_THROWS_WITH(builder.sensor("X", {"a"}, 0s).build(), says("expected a duration"));
}

namespace {

/// For which of the values a condition over the sensor variable x holds.
std::string truths_of(const std::string& condition, const std::string& initial,
                      const std::vector<VariableValue>& values) {
  const Runner start{Machine::parse(
      fmt::format("machine M sensor X: x, go initially x == {} state S initial state T rule R: S -> T when go and ({})",
                  initial, condition))};
  std::string truths;
  for (const VariableValue& value : values)
    truths += Runner{start}.report("X", {value, {"go", true}}).empty() ? '-' : '+';
  return truths;
}

}  // namespace

TEST_CASE("a comparison is exact, whichever way round it is written") {
  const std::vector<VariableValue> numbers{
      {"x", -HUGE_VAL}, {"x", std::nextafter(0.1, 0)}, {"x", 0.1}, {"x", std::nextafter(0.1, 1)}};
  CHECK(truths_of("x < 0.1", "7", numbers) == "++--");
  CHECK(truths_of("x<=1e-1", "7", numbers) == "+++-");
  CHECK(truths_of("0.1 < x", "7", numbers) == "---+");
  CHECK(truths_of("0.1 <= x", "0.1", numbers) == "--++");
  CHECK(truths_of("not x != 0.1", "-7", numbers) == "--+-");
  CHECK(truths_of("x > -1.5e300", "7", numbers) == "-+++");
  CHECK(truths_of("x == 0", "7", {{"x", -0.0}}) == "+");
  const std::vector<VariableValue> texts{{"x", ""}, {"x", R"(#"\é)"}, {"x", "other"}};
  CHECK(truths_of(R"(x == "#\"\\é")", R"("")", texts) == "-+-");
  CHECK(truths_of(R"("" != x)", R"("a")", texts) == "-++");
}

TEST_CASE("numbers, choices and properties have their own errors") {
  CHECK(faults_in("assume a < 5") == "1:21: 'a' is a number, so 'initially' must give its value, as in a == 5");
  CHECK(faults_in("initially a == 1\nassume a") == "3:8: 'a' is true or false here, but a number on line 2");
  CHECK(faults_in(R"(initially a == "x" assume a < "y")") == "2:27: texts have no order; use == or !=");
  CHECK(faults_in("initially a = 1") == "2:13: a value is given with '==' here, and not '='");
  CHECK(faults_in("rule R: S -> S when b do a == 1") == "2:28: a value is given with '=' here, and not '=='");
  CHECK(faults_in("assume a = 1") == "2:10: expected one of <, <=, ==, !=, >= and >, found '='");
  CHECK(faults_in("assume a < b") == "2:12: expected a number or a text in double quotes, found 'b'");
  CHECK(faults_in("assume a < 5s") == "2:12: expected a number or a text in double quotes, found '5s'");
  CHECK(faults_in("assume a < 1e999") == "2:12: this is out of the range of a number");
  CHECK(faults_in("assume a == \"x\nassume b") == "2:13: this text has no closing quote on its line");
  CHECK_THAT(faults_in(R"(assume a == "\n")"), says("2:14: unknown escape"));
  CHECK(faults_in("rule R: * except S -> S when a") == "2:9: this leaves the rule no source state");
  CHECK(faults_in("rule R: *, S -> S when a") == "2:10: expected 'except' or '->', found ','");
  CHECK(faults_in("assume in S") == "2:11: only 'always' can ask which state the machine is in");
  CHECK(faults_in("always in Far\nrecoverable Near") == "2:11: unknown state 'Far'\n3:13: unknown state 'Near'");
  CHECK_THAT(faults_in("alway a"), says("did you mean 'always'?"));
}

TEST_CASE("no new word is reserved") {
  const Machine machine = Machine::parse(R"(machine always sensor in: in, always, except, recoverable
    state except initial state in rule recoverable: * except except -> in when always and in
    always in in or in
    recoverable except)");
  CHECK(machine.rules().at(0).from == std::vector<std::string>{"in"});
  CHECK(machine.properties() == std::vector<std::string>{"always in in or in", "recoverable except"});
}

TEST_CASE("a machine can be rebuilt from what it tells of itself") {
  MachineBuilder builder{"M"};
  builder.sensor("X", {"x", "y"}, 2s).setting("lamp").initially({"x == 1.5", R"(lamp == "")"}).assume("x  >=\n0 # why");
  builder.state({"S", true})
      .state({.name = "T", .invariant = R"(lamp != "a  #b")"})
      .always("y implies in T")
      .recoverable("S");
  builder.rule(
      {.name = "R", .from = {"*"}, .to = "T", .when = "y", .action = {R"(lamp = "\"")", "not y"}, .except = {"T"}});
  const Machine machine = builder.build();
  CHECK(machine.needs_running());
  CHECK(machine.assumptions() == std::vector<std::string>{"x >= 0"});
  CHECK(machine.states().at(1).invariant == R"(lamp != "a  #b")");
  CHECK(machine.sensors().at(0).variables == std::vector<std::string>{"x", "y"});
  CHECK((machine.variables().at(0).initial == VariableValue{"x", 1.5}));
  CHECK(machine.variables().at(2).sensor.empty());
  CHECK(MachineBuilder{"M"}.rule(machine.rules().at(0)).text() ==
        "machine M\nrule R: S -> T when y priority 5 do lamp = \"\\\"\", not y\n");

  CHECK_THROWS_WITH(builder.rule({.name = "Q", .from = {"S"}, .to = "T", .when = "y", .except = {"T"}}),
                    says("goes with '*'"));
  CHECK_THROWS_AS(builder.always("y recoverable S"), infuse::LoadError);
  CHECK_THROWS_AS(builder.initially({R"(lamp == "a" and y)"}), infuse::LoadError);
  for (const Method method : all_methods) CHECK_THROWS_WITH(verify(machine, {method}), says("method 'running'"));
  CHECK_THROWS_WITH(to_pddl(machine), says("method 'running'"));
}
