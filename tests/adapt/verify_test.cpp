#include <bdd.h>

#include <fstream>
#include <future>

#include "adapt/machines.hpp"
#include "adapt/naive.hpp"
#include "support/catch.hpp"

using namespace infuse::adapt;
using Lines = std::vector<std::string>;

namespace {

/// The part of a JSON line on which all correct verifiers agree: what precedes the example, and the trace's length.
std::string canonical(const std::string& line) {
  return fmt::format("{} {}", line.substr(0, line.find(",\"example\"")), std::ranges::count(line, '{') - 1);
}

Lines canonical(const Machine& machine, const Options& options) {
  Lines lines;
  for (const Finding& finding : verify(machine, options).findings) lines.push_back(canonical(to_json(finding)));
  return lines;
}

/// The state and the rules of each finding of a kind.
Lines found(const Machine& machine, Kind kind, const Options& options = {Method::local}) {
  Lines lines;
  for (const Finding& finding : verify(machine, options).findings) {
    if (finding.kind != kind) continue;
    lines.push_back(finding.state);
    for (const std::string& rule : finding.rules) lines.back() += ' ' + rule;
  }
  return lines;
}

std::size_t index_of(const std::string& name) { return std::stoul(name.substr(1)); }

naive::Bits bits_of(const TrueVariables& names) {
  naive::Bits bits = 0;
  for (const std::string& name : names) bits |= naive::Bits{1} << index_of(name);
  return bits;
}

naive::Fault fault_of(const Finding& finding) {
  naive::Fault fault{finding.kind, index_of(finding.state), {}, finding.hazard ? index_of(finding.hazard->sensor) : 0};
  for (const std::string& rule : finding.rules) fault.rules.push_back(index_of(rule));
  return fault;
}

void check_hazard(const Hazard& hazard, naive::Bits example, const naive::Facts& facts) {
  REQUIRE(facts.witnesses.contains({example, bits_of(hazard.early), bits_of(hazard.settled)}));
  Lines awaits;
  awaits.reserve(facts.awaits.size());
  for (const std::size_t sensor : facts.awaits) awaits.push_back(fmt::format("X{}", sensor));
  REQUIRE(hazard.awaits == awaits);
  REQUIRE(hazard.delay ==
          (facts.awaits.contains(0) ? std::nullopt : random_machine::period_of(*facts.awaits.rbegin())));
}

void check_finding(const Finding& finding, const naive::Facts& facts, const naive::Machine& reference, Method method) {
  REQUIRE(finding.example.has_value() == !facts.examples.empty());
  if (!finding.example) return;
  const naive::Configuration example{index_of(finding.state), bits_of(*finding.example)};
  REQUIRE(facts.examples.contains(example.bits));
  REQUIRE(finding.count == (finding.kind == Kind::cycle ? "" : std::to_string(facts.examples.size())));
  if (finding.hazard) check_hazard(*finding.hazard, example.bits, facts);
  if (finding.kind == Kind::cycle) {
    std::vector<Step> loop;
    loop.reserve(finding.loop.size());
    for (const std::string& rule : finding.loop) loop.push_back({Step::Verb::fire, rule});
    REQUIRE(finding.loop.at(0) == finding.rules.at(0));
    REQUIRE((reference.replay(example, loop) == example));
  }
  REQUIRE(finding.trace.has_value() == (method == Method::reachable));
  if (!finding.trace) return;
  REQUIRE((reference.replay(reference.start(), *finding.trace) == example));
  REQUIRE(std::ranges::all_of(facts.examples, [&](naive::Bits other) {
    return finding.trace->size() <= reference.distance({example.state, other});
  }));
}

Machine random(random_machine::Size size, std::uint32_t seed, random_machine::Extras extras = {}) {
  return builder_of(generate(size, seed, extras)).build();
}

Lines warnings_of(const std::string& declarations) {
  Lines warnings;
  for (const auto& warning :
       verify(Machine::parse("machine M state S initial " + declarations), {Method::local}).warnings) {
    const std::size_t start = warning.message.find("environment ") + std::string_view{"environment "}.size();
    warnings.push_back(warning.message.substr(start, warning.message.find(';') - start));
  }
  return warnings;
}

}  // namespace

TEST_CASE("the thesis's results") {
  const Machine phone = machine_named("phone_adapter");
  for (const Method method : {Method::enumerative, Method::global, Method::local}) {
    INFO(name_of(method));
    CHECK(found(phone, Kind::nondeterminism, {method}) ==
          Lines{"General ActivateOutdoor ActivateHome", "General ActivateOutdoor ActivateOffice",
                "General ActivateHome ActivateOffice", "Outdoor DeactivateOutdoor ActivateJogging"});
    CHECK(found(phone, Kind::dead_rule, {method}) == Lines{"General ActivateSync"});
    CHECK(found(phone, Kind::unreachable_state, {method}) == Lines{"Sync"});
  }
  const Options reachable{Method::reachable};
  CHECK(found(machine_named("gps_recording"), Kind::unreachable_state).empty());
  CHECK(found(machine_named("gps_recording"), Kind::unreachable_state, reachable) == Lines{"BaseCamp"});
  CHECK(found(machine_named("timeriffic"), Kind::invariant_violation, reachable) == Lines{"DayMode", "NightMode"});
  CHECK(found(machine_named("timeriffic_fixed"), Kind::invariant_violation, reachable).empty());
  CHECK(found(machine_named("power_manager"), Kind::invariant_violation, reachable) == Lines{"OnBattery"});
}

TEST_CASE("every case gives its recorded findings under every method") {
  std::size_t runs = 0;
  for (const auto& entry : std::filesystem::directory_iterator{cases_directory()}) {
    const std::string file = entry.path().filename().string();
    if (!file.ends_with(".expected.jsonl")) continue;
    Lines expected;
    std::ifstream lines{entry.path()};
    for (std::string line; std::getline(lines, line);) expected.push_back(canonical(line));
    for (const Method method : all_methods) {
      if ((method == Method::reachable) != file.ends_with(".reachable.expected.jsonl")) continue;
      INFO(file << " under " << name_of(method));
      CHECK(canonical(machine_named(file.substr(0, file.find('.'))), {method, true}) == expected);
      ++runs;
    }
  }
  CHECK(runs >= 13 * all_methods.size());
}

TEST_CASE("every method agrees with the definitions, and every witness and trace replays") {
  std::set<Kind> kinds_seen;
  for (std::uint32_t seed = 0; seed < 70; ++seed) {
    const random_machine::Blueprint blueprint = small_blueprint(seed);
    const MachineBuilder builder = builder_of(blueprint);
    const naive::Machine reference{blueprint};
    const std::array faults{reference.faults(false), reference.faults(true)};
    for (const Method method : all_methods) {
      INFO(name_of(method) << " on seed " << seed << '\n' << builder.text());
      const auto& expected = faults.at(method == Method::reachable ? 1 : 0);
      const std::vector<Finding> findings = verify(builder.build(), {method, true}).findings;
      REQUIRE(findings.size() == expected.size());
      auto finding = findings.begin();
      for (const auto& [fault, facts] : expected) {
        INFO(to_json(*finding));
        REQUIRE((fault_of(*finding) == fault));
        check_finding(*finding++, facts, reference, method);
        kinds_seen.insert(fault.kind);
      }
    }
  }
  CHECK(kinds_seen.size() == static_cast<std::size_t>(Kind::priority_inversion_hazard) + 1);
}

TEST_CASE("the static methods agree on machines too large for the naive one") {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    INFO("seed " << seed);
    const Machine machine = random({10, 24, 11}, seed, random_machine::every_extra(4, 1, seed / 2));
    const Lines expected = canonical(machine, {Method::enumerative, true});
    CHECK(canonical(machine, {Method::local, true}) == expected);
    CHECK(canonical(machine, {Method::global, true}) == expected);
  }
  const Machine large = random({60, 180, 60}, 1, random_machine::every_extra(3, 10, 6));
  CHECK(canonical(large, {Method::global}) == canonical(large, {Method::local}));
}

TEST_CASE("counts are exact beyond 64 bits, with assumptions that the rules do not touch") {
  MachineBuilder builder{"Wide"};
  for (int i = 0; i < 100; ++i) builder.setting(fmt::format("v{}", i));
  builder.assume("v1 implies v2").state({"S", true}).rule({"Again", {"S"}, "S", "v0"});
  for (const Method method : {Method::local, Method::global}) {
    CHECK(verify(builder.build(), {method}).findings.at(0).count == "475368975085586025561263702016");  // 3 × 2^97
  }
}

TEST_CASE("a loop may pass its state many times before the assignment repeats") {
  const Machine counter = Machine::parse(R"(machine Counter setting a, b, c state S initial
    rule One: S -> S when not a do a
    rule Two: S -> S when a and not b do not a, b
    rule Four: S -> S when a and b and not c do not a, not b, c
    rule Wrap: S -> S when a and b and c do not a, not b, not c)");
  for (const Method method : all_methods) {
    const auto findings = verify(counter, {.method = method, .ignore = {{Kind::race}}}).findings;
    REQUIRE(findings.size() == 4);
    for (const Finding& finding : findings) CHECK(finding.loop.size() == 8);
  }
}

TEST_CASE("a machine may have no variables and no rules") {
  for (const Method method : all_methods) {
    CHECK(verify(Machine::parse("machine M state S initial"), {method, true}).findings.empty());
    const Machine spinning = Machine::parse("machine M assume true state S initial rule R: S -> S when true");
    CHECK(found(spinning, Kind::cycle, {method, true}) == Lines{"S R"});
  }
}

TEST_CASE("two verifications run on two threads") {
  const Machine machine = machine_named("phone_adapter");
  const auto run = [&](Method method) { return verify(machine, {method, true}).findings; };
  auto local = std::async(std::launch::async, run, Method::local);
  auto reachable = std::async(std::launch::async, run, Method::reachable);
  const std::array together{local.get(), reachable.get()};
  CHECK((together == std::array{run(Method::local), run(Method::reachable)}));
}

TEST_CASE("a machine that is too large is refused, with a method that fits") {
  const Machine machine = random({30, 90, 30}, 1);
  const Lines expected = canonical(machine, {Method::local});
  CHECK_THROWS_WITH(verify(machine, {Method::enumerative}), says("30 variables") && says("use method 'local'"));
  CHECK_THROWS_WITH(verify(machine, {.method = Method::global, .max_nodes = 500}), says("use method 'local'"));
  CHECK_THROWS_WITH(verify(machine, {.method = Method::reachable, .max_nodes = 20'000}), says("use method 'local'"));
  CHECK_THROWS_WITH(verify(random({15, 60, 15}, 1), {.method = Method::local, .max_nodes = 0}),
                    says("use method 'enumerative'"));
  CHECK_THROWS_AS(verify(machine, {.method = Method::local, .max_nodes = 100}), LimitError);
  CHECK(canonical(machine, {Method::local}) == expected);
}

TEST_CASE("a tight budget gives the whole answer or none") {
  const Machine machine = random({6, 18, 9}, 2, random_machine::every_extra(2, 1, 2));
  for (const Method method : {Method::global, Method::local, Method::reachable}) {
    const Lines expected = canonical(machine, {method, true});
    std::size_t budget = 1;
    for (;; budget += budget / 2 + 20) {
      try {
        const Lines actual = canonical(machine, {.method = method, .hazards = true, .max_nodes = budget});
        CHECK(actual == expected);
        break;
      } catch (const LimitError&) {
        REQUIRE(budget < Options{}.max_nodes);
      }
    }
    CHECK(budget > 1);
  }
}

TEST_CASE("an application's own use of BuDDy is left alone") {
  const Machine machine = machine_named("timeriffic");
  bdd_init(1000, 100);
  bdd_setvarnum(2);
  CHECK_THROWS_WITH(verify(machine), says("BuDDy running"));
  CHECK(bdd_varnum() == 2);
  bdd_done();
  CHECK_NOTHROW(verify(machine));
  CHECK(bdd_init(1000, 100) == 0);
  bdd_done();  // with no variables of its own, so it must not find the verifier's to free
}

TEST_CASE("known findings are ignored by kind, state or rule") {
  const Machine phone = machine_named("phone_adapter");
  const auto left = [&](const std::string& known) {
    return found(phone, Kind::nondeterminism, {.method = Method::local, .ignore = {Ignore::parse(known)}}).size();
  };
  CHECK(left("nondeterminism") == 0);
  CHECK(left("nondeterminism:General") == 1);
  CHECK(left("nondeterminism:ActivateHome") == 2);
  CHECK(left("race:General") == 4);
  CHECK_THROWS_WITH(left("race:Generl"), says("did you mean 'General'"));
  CHECK_THROWS_WITH(left("race:"), says("expected a state or a rule"));
  CHECK_THROWS_WITH(left("everything"), says("the kinds are nondeterminism, dead_rule"));
}

TEST_CASE("a sensor variable that can never change gets a warning") {
  CHECK(warnings_of("sensor X: a, b assume not (a and b)").empty());
  CHECK(warnings_of("sensor X: a, b assume a implies b initially a and b").empty());
  CHECK(warnings_of("setting a assume not a").empty());
  const std::string exactly_one = "assume (a or b) and not (a and b) initially a ";
  CHECK(warnings_of("sensor X: a, b " + exactly_one) == Lines{"clear 'a'", "set 'b'"});
  CHECK(warnings_of("sensor X: c, a, b assume c implies b " + exactly_one) == Lines{"set 'c'", "clear 'a'", "set 'b'"});
  const std::string equivalent = "sensor X: a, b assume (a implies b) and (b implies a) ";
  CHECK(warnings_of(equivalent) == Lines{"set 'a'", "set 'b'"});
  CHECK(warnings_of(equivalent + "initially a and b").empty());
}

TEST_CASE("cycles are exact where they are long and rare") {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    INFO("seed " << seed);
    const Machine machine = random({40, 120, 11}, seed, random_machine::every_extra(2, 0, seed % 2));
    CHECK(found(machine, Kind::cycle) == found(machine, Kind::cycle, {Method::enumerative}));
  }
}

TEST_CASE("a search for cycles that outgrows the budget says how to do without it") {
  const Machine machine = random({100, 300, 30}, 1, random_machine::every_extra(2, 0, 0));
  CHECK_THROWS_WITH(verify(machine, {.method = Method::local, .max_nodes = 40'000}), says("ignore the kind 'cycle'"));
  CHECK_NOTHROW(verify(machine, {.method = Method::local, .ignore = {{Kind::cycle}}, .max_nodes = 40'000}));
}

TEST_CASE("variables that are read together stay together, wherever they first appear") {
  MachineBuilder builder{"Pairs"};
  std::string any = "false";
  for (std::uint32_t i = 0; i < 40; ++i) {
    builder.setting(fmt::format("a{}", i)).setting(fmt::format("b{}", i));
    builder.rule({fmt::format("R{}", i), {"T"}, "U", fmt::format("a{0} and b{0}", i), i});
    any += fmt::format(" or a{}", i);
  }
  builder.state({"S", true}).state({"T"}).state({"U"}).rule({"Any", {"S"}, "T", any});
  CHECK(found(builder.build(), Kind::race, {.method = Method::local, .max_nodes = 50'000}).size() == 40);
}
