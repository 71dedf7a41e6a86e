#include "adapt/machines.hpp"
#include "adapt/planner.hpp"
#include "support/catch.hpp"

using namespace infuse::adapt;

namespace {

std::string text_of(const Machine& machine, Kind kind, Method method = Method::local) {
  for (const Finding& finding : verify(machine, {method, true}).findings) {
    if (finding.kind == kind) return to_text(machine, finding);
  }
  return "";
}

std::string lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(c));
  return text;
}

/// The problems that have a plan must be the faults that `reachable` finds, and what it finds neither dead nor
/// unreachable.
void check_plans(const Machine& machine) {
  std::set<std::string> faults;
  std::set<std::string> absences;  // beginnings of file names
  for (const Finding& finding : verify(machine, {Method::reachable}).findings) {
    std::string subject = lower(finding.state);
    for (const std::string& rule : finding.rules) subject += '-' + lower(rule);
    if (finding.example) faults.insert(fmt::format("{}-{}.pddl", name_of(finding.kind), subject));
    if (finding.kind == Kind::dead_rule) absences.insert("enable-" + subject + '.');
    if (finding.kind == Kind::unreachable_state) absences.insert({"reach-" + subject + '.', "enable-" + subject + '-'});
  }
  const std::vector<PddlFile> files = to_pddl(machine);
  REQUIRE(files.at(0).name == "domain.pddl");
  Planner planner{files[0].text};
  for (const PddlFile& file : std::span{files}.subspan(1)) {
    INFO(file.text);
    if (file.name.starts_with("reach-") || file.name.starts_with("enable-")) {
      const auto begins_name = [&](const std::string& absence) { return file.name.starts_with(absence); };
      REQUIRE(planner.has_plan(file.text) == std::ranges::none_of(absences, begins_name));
    } else {
      REQUIRE(planner.has_plan(file.text) == (faults.erase(file.name) == 1));
    }
  }
  CHECK(faults.empty());
}

}  // namespace

TEST_CASE("a finding is told with its line, the variables that matter, its trace and a remedy") {
  const Machine machine = Machine::parse(R"(machine M
sensor Wifi every 2s: idle, home
sensor Clock every 90s: night
setting quiet, lit
assume lit implies home
initially idle
state Out initial
state In invariant quiet
rule Enter: Out -> In when home and not night
rule Light: In -> In when night do lit)",
                                         "m.machine");
  CHECK(text_of(machine, Kind::invariant_violation, Method::reachable) ==
        "m.machine:8: invariant_violation: the machine rests in In while its invariant is false\n"
        "  when:   not night and not quiet\n"
        "  trace:  set home, fire Enter\n"
        "  remedy: correct the actions of the rules that enter the state, or add a rule that leaves it\n");
  CHECK(text_of(machine, Kind::hold_hazard) ==
        "m.machine:9: hold_hazard: in Out, Enter fires on a report from Wifi, but no rule is due once Clock has "
        "reported\n"
        "  when:   not home and not night\n"
        "  first:  home\n"
        "  then:   night\n"
        "  remedy: hold Enter back for 90s after Wifi reports\n");
  CHECK_THAT(text_of(machine, Kind::assumption_violation),
             says("Light breaks the assumption on line 5\n  when:   not home and night\n"));
  CHECK_THAT(text_of(machine, Kind::cycle), says("  when:   home and night and lit\n  loop:   Light\n"));
}

TEST_CASE("the variables that are shown are enough to give the fault") {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    const MachineBuilder builder = builder_of(small_blueprint(seed));
    const Machine machine = builder.build();
    for (const Finding& finding : verify(machine, {Method::local, true}).findings) {
      const std::string text = to_text(machine, finding);
      INFO(builder.text() << text);
      REQUIRE_THAT(text, says(finding.state) && says("remedy: "));
      if (finding.kind != Kind::nondeterminism) continue;
      // A rule that fires on just those variables, and only when either of the two is not enabled, must be dead.
      const std::size_t start = text.find("when:") + std::string_view{"when:"}.size();
      std::string counterexample = text.substr(start, text.find('\n', start) - start) + " and (false";
      const auto blueprint = small_blueprint(seed);
      const auto& first = blueprint.rules.at(std::stoul(finding.rules[0].substr(1)));
      for (std::size_t r = 0; r < blueprint.rules.size(); ++r) {
        const auto& rule = blueprint.rules[r];
        const bool is_here = std::ranges::count(rule.sources, std::stoul(finding.state.substr(1))) != 0;
        const std::string condition = " (" + random_machine::text_of(rule.condition) + ")";
        if (std::ranges::count(finding.rules, fmt::format("R{}", r)) != 0) counterexample += " or not" + condition;
        if (is_here && rule.priority < first.priority) counterexample += " or" + condition;
      }
      const Machine probe =
          MachineBuilder{builder}.state({"P"}).rule({"Probe", {"P"}, "P", counterexample + ")"}).build();
      const auto is_dead_probe = [](const Finding& f) { return f.kind == Kind::dead_state && f.state == "P"; };
      REQUIRE(std::ranges::any_of(verify(probe, {Method::local}).findings, is_dead_probe));
    }
  }
}

TEST_CASE("a finding of another machine is refused") {
  const Machine machine = machine_named("timeriffic");
  CHECK_THROWS_AS(to_text(machine, {Kind::dead_state, "Elsewhere"}), std::invalid_argument);
  for (const Kind kind : {Kind::race, Kind::invariant_violation, Kind::assumption_violation, Kind::hold_hazard}) {
    CHECK_THROWS_AS(to_text(machine, {kind, "Init", {"ApplyDayMode"}}), std::invalid_argument);
  }
}

TEST_CASE("JSON has the fields of its kind and no others") {
  const auto findings = verify(machine_named("timeriffic"), {Method::reachable}).findings;
  CHECK(to_json(findings.front()) == R"({"kind":"dead_rule","state":"Init","rules":["ApplyDayMode"]})");
  CHECK(to_json(findings.back()) == R"({"kind":"invariant_violation","state":"NightMode","rules":[],"count":"1",)"
                                    R"("example":["sound_on"],"trace":[{"fire":"ApplyNightMode"}]})");
  CHECK_THAT(to_json({Kind::dead_state, "a\"\n"}), says(R"("state":"a\"\u000a")"));
}

TEST_CASE("a drawing marks the faults, and quotes names that are keywords of Graphviz") {
  const Machine machine = Machine::parse(R"(machine graph setting a state node initial state edge state strict
    rule R: node -> edge when a rule Q: node -> edge when a rule Back: edge -> node when not a
    rule Never: edge -> strict when false)");
  const std::string dot = to_dot(machine, verify(machine, {Method::local}).findings);
  CHECK_THAT(dot, says(R"("node" [label="node", peripheries=2];)"));
  CHECK_THAT(dot, says(R"("strict" [label="strict\n[unreachable_state]", color=)"));
  CHECK_THAT(dot, says(R"("node" -> "edge" [label="Q (5)\n[nondeterminism]", color=)"));
  CHECK_THAT(dot, says(R"([label="Never (5)\n[dead_rule]")") && says(R"(style="dashed")"));
  CHECK_THAT(dot, says(R"dot("edge" -> "node" [label="Back (5)"];)dot"));
  CHECK_THAT(to_dot(machine), !says("color"));
}

TEST_CASE("a planner reaches a goal exactly when `reachable` does") {
  for (const char* name : {"gps_recording", "timeriffic", "power_manager", "cycle_versus_race", "dead_versus_final",
                           "action_versus_assumption"}) {
    INFO(name);
    check_plans(machine_named(name));
  }
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    INFO("seed " << seed);
    check_plans(builder_of(small_blueprint(seed)).build());
  }
}

TEST_CASE("PDDL keeps apart names that differ in case, are its own words, or are very long") {
  const std::string long_name(300, 'x');
  const auto files = to_pddl(Machine::parse(fmt::format(R"(machine define sensor X: on, ON setting _, either, stable
    state s initial state S state {0}a state {0}b
    rule r: s -> S when on and not ON rule R: S -> {0}a when ON and on rule exists: s -> {0}b when stable)",
                                                        long_name)));
  Planner planner{files.at(0).text};
  std::set<std::string> names;
  std::vector<bool> reached;
  for (const PddlFile& file : files) {
    CHECK(names.insert(lower(file.name)).second);
    CHECK(file.name.size() < 255);
    if (file.name.starts_with("reach-")) reached.push_back(planner.has_plan(file.text));
  }
  CHECK(reached == std::vector{true, true, true, false});
}

TEST_CASE("running says why a rule is dead, and gives values that a sensor could send") {
  const Machine machine = Machine::parse(R"(machine M
sensor Battery: charge, share
setting lamp
initially charge == 100 and share == 0.25 and lamp == "<a&b>"
state Fly initial
state Land
rule Low: * except Land -> Land when charge < 20 and share > 0.5 and share < 0.7 priority 1 do lamp = "\"\\"
rule Lower: Fly -> Land when charge < 5 and share == 0.55
rule Never: Fly -> Land when charge < 5 and charge > 20
rule Late: Land -> Fly when lamp == "<a&b>"
always charge < 20 implies in Land
recoverable Fly)",
                                         "m");
  const std::vector<Finding> findings = verify(machine, {Method::running}).findings;
  REQUIRE(findings.size() == 5);
  CHECK(
      to_json(findings[0]) ==
      R"({"kind":"dead_rule","state":"Fly","rules":["Lower"],"states":["Fly"],"cause":"outranked","outranked_by":["Low"]})");
  CHECK_THAT(to_text(machine, findings[0]), says("Lower is never enabled, since it is always outranked by Low"));
  CHECK_THAT(to_text(machine, findings[1]), says("Never is never enabled, since its condition cannot hold"));
  CHECK_THAT(to_text(machine, findings[2]), says("never in Land with its condition true"));
  CHECK_THAT(
      to_text(machine, findings[3]),
      says("m:11: always_violation: the machine rests in Fly while 'always charge < 20 implies in Land' is false\n"
           "  when:   charge == 19 and share == 0.25\n"));
  CHECK_THAT(to_json(findings[4]),
             says(R"("property":"recoverable Fly")") &&
                 says(R"("trace":[{"report":"Battery","values":{"charge":19,"share":0.6}},{"fire":"Low"}])"));

  const std::string drawing = to_dot(machine, findings);
  CHECK_THAT(drawing, says(R"("sources of Low" [label="* except Land", shape=plaintext])"));
  CHECK_THAT(drawing, says(R"(\ndo lamp = \"\\\"\\\\\"")") && says(R"(\nwhen lamp == \"<a&amp;b>\"\n[dead_rule])"));
  CHECK_THAT(drawing, says(R"("property 2" [label="recoverable Fly\n[unrecoverable]")"));
}

TEST_CASE("ignoring one state of a finding leaves it the others") {
  const Machine machine = Machine::parse(R"(machine M sensor X: a, b state S initial state T state U
    rule Next: S -> T when b priority 1 rule P: S, T -> U when a rule Q: S, T -> U when a)");
  const auto states_without = [&](const std::string& name) {
    const auto findings =
        verify(machine, {.method = Method::running, .ignore = {{Kind::nondeterminism, name}}}).findings;
    return findings.empty() ? std::vector<std::string>{} : findings.at(0).states;
  };
  CHECK(states_without("U") == std::vector<std::string>{"S", "T"});
  CHECK(states_without("S") == std::vector<std::string>{"T"});
  CHECK(states_without("Q").empty());
}
