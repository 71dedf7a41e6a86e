// `running` and the runner against brute force. INFUSE_MACHINE_CASES and INFUSE_SEED choose the run.
#include "adapt/machines.hpp"
#include "adapt/naive_running.hpp"
#include "numeric.hpp"
#include "support/catch.hpp"
#include "support/setting.hpp"

using namespace infuse::adapt;
using brute::index_of;
using brute::Point;

namespace {

using Indices = std::set<std::size_t>;

Indices indices_of(const std::vector<std::string>& names) {
  Indices indices;
  for (const std::string& name : names) indices.insert(index_of(name));
  return indices;
}

Point after(const brute::Machine& machine, Point at, const Step& step) {
  if (step.verb == Step::Verb::fire) {
    REQUIRE(std::ranges::count(machine.enabled(at), index_of(step.name)) == 1);
    return machine.fire(at, index_of(step.name)).value();
  }
  REQUIRE(step.verb == Step::Verb::report);
  for (const auto& [name, value] : step.values) {
    REQUIRE(machine.variables[index_of(name)].sensor == index_of(step.name));
    at.values[index_of(name)] = machine.on_grid(index_of(name), value);
  }
  REQUIRE(machine.is_valid(at));
  return at;
}

/// Where the trace leads, which must be the example.
Point replayed(const brute::Machine& machine, const Finding& finding) {
  Point at = machine.start;
  for (const Step& step : finding.trace.value()) {
    REQUIRE((step.verb == Step::Verb::report) == machine.enabled(at).empty());
    at = after(machine, at, step);
  }
  Point example{index_of(finding.state), brute::Values(at.values.size())};
  for (const std::string& name : finding.example.value()) example.values[index_of(name)] = 1;
  for (const auto& [name, value] : finding.values)
    example.values[index_of(name)] = machine.on_grid(index_of(name), value);
  REQUIRE((at == example));
  return at;
}

brute::Fault fault_for(const Finding& finding) {
  const Indices rules = indices_of(finding.rules);
  brute::Fault fault{finding.kind, {rules.begin(), rules.end()}};
  if (finding.hazard) fault.state_or_sensor = index_of(finding.hazard->sensor);
  for (const Kind kind : {Kind::unreachable_state, Kind::assumption_violation, Kind::invariant_violation}) {
    if (finding.kind == kind) fault.state_or_sensor = index_of(finding.state);
  }
  return fault;
}

class Comparison {
 public:
  explicit Comparison(const brute::Machine& machine) : machine_(machine), search_(machine) {}

  void check(const Verdict& verdict) const {
    std::set<brute::Fault> faults;
    std::set<std::pair<std::size_t, std::size_t>> on_loops;
    for (const Finding& finding : verdict.findings) {
      INFO(to_json(finding) << '\n' << to_text(machine_.builder.build(), finding));
      if (finding.kind == Kind::cycle) {
        check_loop(finding, on_loops, verdict.warnings.empty());
        continue;
      }
      REQUIRE(faults.insert(fault_for(finding)).second);
      REQUIRE(search_.faults.contains(fault_for(finding)));
      check_finding(finding, search_.faults.at(fault_for(finding)), verdict.warnings.empty());
    }
    REQUIRE(faults.size() == search_.faults.size());
    REQUIRE((on_loops == search_.loops));
  }

 private:
  void check_finding(const Finding& finding, const brute::Facts& facts, bool is_shortest) const {
    if (finding.kind == Kind::dead_rule) {
      REQUIRE(indices_of(finding.states) == machine_.rules[index_of(finding.rules[0])].sources);
      REQUIRE(indices_of(finding.outranked_by) == facts.others);
      REQUIRE((finding.cause == Finding::Cause::outranked) == !facts.others.empty());
    }
    if (facts.examples.empty()) return;
    const Point example = replayed(machine_, finding);
    REQUIRE(facts.examples.contains(example));
    Indices states;
    std::size_t least = SIZE_MAX;
    for (const Point& other : facts.examples) {
      states.insert(other.state);
      least = std::min(least, search_.distances.at(other));
    }
    const bool may_lack_states = !is_shortest && finding.kind == Kind::unrecoverable;
    REQUIRE((may_lack_states ? std::ranges::includes(states, indices_of(finding.states))
                             : indices_of(finding.states) == states));
    if (is_shortest) REQUIRE(finding.trace->size() == least);
    if (!finding.hazard) return;
    const Hazard& hazard = *finding.hazard;
    REQUIRE(indices_of(hazard.awaits) == facts.others);
    REQUIRE(hazard.delay == std::chrono::seconds{*facts.others.rbegin() + 1});
    const Point early = after(machine_, example, hazard.reports.at(0));
    REQUIRE(hazard.reports[0].name == hazard.sensor);
    REQUIRE(machine_.enabled(early).at(0) == index_of(finding.rules[0]));
    REQUIRE(search_.diverges(early, index_of(hazard.reports.at(1).name), after(machine_, early, hazard.reports[1])));
  }

  void check_loop(const Finding& finding, std::set<std::pair<std::size_t, std::size_t>>& on_loops,
                  bool is_shortest) const {
    const Point example = replayed(machine_, finding);
    Point at = example;
    for (const std::string& rule : finding.loop) {
      if (is_shortest) REQUIRE(finding.trace->size() <= search_.distances.at(at));
      on_loops.emplace(at.state, index_of(rule));
      at = after(machine_, at, {Step::Verb::fire, rule});
    }
    REQUIRE((at == example));
    REQUIRE(indices_of(finding.rules) == indices_of(finding.loop));
  }

  const brute::Machine& machine_;
  brute::Search search_;
};

std::vector<std::uint32_t> seeds(std::uint64_t count) {
  std::vector<std::uint32_t> seeds(setting("INFUSE_MACHINE_CASES", count));
  std::iota(seeds.begin(), seeds.end(), static_cast<std::uint32_t>(setting("INFUSE_SEED", 1)));
  return seeds;
}

Point point_of(const brute::Machine& machine, const Runner& runner) {
  Point at{index_of(runner.state())};
  for (std::size_t v = 0; v < machine.variables.size(); ++v) {
    at.values.push_back(machine.on_grid(v, runner.value(fmt::format("v{}", v))));
  }
  return at;
}

std::vector<std::size_t> firings_among(const std::vector<Runner::Event>& events) {
  std::vector<std::size_t> rules;
  for (const Runner::Event& event : events) {
    if (event.kind == Runner::Event::Kind::fired) rules.push_back(index_of(event.rule));
  }
  return rules;
}

struct Report {
  Report(const brute::Machine& machine, const Point& at, std::mt19937& random) {
    const std::size_t x = random() % machine.sensors;
    const std::vector<Point> points = machine.reports(at, x);
    sensor = fmt::format("X{}", x);
    result = points[random() % points.size()];
    for (std::size_t v = 0; v < machine.variables.size(); ++v) {
      if (machine.variables[v].sensor == x) values.push_back(machine.named(v, result.values[v]));
    }
  }

  std::string sensor;
  std::vector<VariableValue> values;
  Point result;
};

}  // namespace

TEST_CASE("running equals a brute-force search, and every trace is a shortest one", "[no-sanitizer]") {
  std::set<Kind> kinds;
  for (const std::uint32_t seed : seeds(60)) {
    const brute::Machine machine{seed};
    INFO("seed " << seed << '\n' << machine.builder.text());
    const Verdict verdict = verify(machine.builder.build(), {Method::running, true});
    REQUIRE(verdict.warnings.empty());
    Comparison{machine}.check(verdict);
    for (const Finding& finding : verdict.findings) kinds.insert(finding.kind);
  }
  CHECK(kinds.size() == 9);
}

TEST_CASE("under a tight budget the findings are the same, and the traces still replay") {
  std::size_t warnings = 0;
  for (const std::uint32_t seed : seeds(12)) {
    const brute::Machine machine{seed};
    const Comparison comparison{machine};
    for (std::size_t budget = 16; budget < 1000; budget += budget / 2) {
      INFO("seed " << seed << " with " << budget << " nodes\n" << machine.builder.text());
      try {
        const Verdict verdict =
            verify(machine.builder.build(), {.method = Method::running, .hazards = true, .max_nodes = budget});
        comparison.check(verdict);
        if (verdict.warnings.empty()) break;
        CHECK_THAT(verdict.warnings[0].message, says("may not be the shortest"));
        ++warnings;
      } catch (const LimitError& error) {
        CHECK_THAT(error.what(), says("budget"));
      }
    }
  }
  CHECK(warnings > 0);
}

TEST_CASE("random reports take the runner where the naive one goes, and only where running went", "[no-sanitizer]") {
  for (const std::uint32_t seed : seeds(30)) {
    const brute::Machine machine{seed};
    INFO("seed " << seed << '\n' << machine.builder.text());
    const brute::Search search{machine};
    std::set<std::string_view> found;
    for (const Finding& finding : verify(machine.builder.build(), {Method::running}).findings)
      found.insert(name_of(finding.kind));

    std::mt19937 random{seed};
    Runner runner{machine.builder.build()};
    std::vector<Runner::Event> events = runner.start();
    bool has_balked = false;  // at a firing, so that it took a report while it was not stable
    for (Point from = machine.start; random() % 64 != 0;) {
      std::vector<std::size_t> fired;
      const Point at = machine.settle(from, &fired);
      REQUIRE(firings_among(events) == fired);
      REQUIRE((point_of(machine, runner) == at));
      for (const Runner::Event& event : events) {
        const std::string kind = event.json().substr(10, event.json().find('"', 10) - 10);
        if (event.is_fault() && !has_balked) REQUIRE(found.contains(kind));
      }
      if (!has_balked) REQUIRE(search.distances.contains(at));
      has_balked |= !machine.enabled(at).empty();
      for (bool refused = true; refused;) {
        const Report report{machine, at, random};
        events = runner.report(report.sensor, report.values);
        refused = !machine.is_valid(from = report.result);
        REQUIRE(refused == (events.size() == 1 && events[0].kind == Runner::Event::Kind::refused));
      }
    }
  }
}

TEST_CASE("a runner that is restored before every call does what one does that runs through") {
  std::size_t holds = 0;
  for (const std::uint32_t seed : seeds(30)) {
    const brute::Machine machine{seed};
    INFO("seed " << seed << '\n' << machine.builder.text());
    const Machine built = machine.builder.build();
    const std::vector<Finding> findings = verify(built, {Method::running, true}).findings;
    std::mt19937 random{seed};
    Runner steady{built, findings};
    Runner restored = steady;
    Runner::Time now{};
    for (int call = 0; call < 40; ++call) {
      restored = Runner::restore(built, restored.save(), findings);
      REQUIRE(restored.next_due() == steady.next_due());
      holds += steady.next_due() ? 1 : 0;
      now += std::chrono::milliseconds{500 * (random() % 4)};
      const Report report{machine, point_of(machine, steady), random};
      const auto take = [&, waits = random() % 4 == 0](Runner& runner) {
        return waits ? runner.advance(now) : runner.report(report.sensor, report.values, now);
      };
      REQUIRE(take(restored) == take(steady));
      REQUIRE(steady.next_due().value_or(now) >= now);
    }
  }
  CHECK(holds > 0);
}

TEST_CASE("a damaged text with numbers is refused with a place, or else verified, told, drawn and run") {
  std::size_t refused = 0;
  for (const std::uint32_t seed : seeds(100)) {
    std::mt19937 random{seed};
    std::string text = brute::Machine{seed}.builder.text();
    const std::string piece = text.substr(random() % text.size(), random() % 6);
    const std::size_t place = random() % text.size();
    text.replace(place, random() % 6, piece);
    INFO(text);
    try {
      const Machine machine = Machine::parse(text);
      const std::vector<Finding> findings = verify(machine, {Method::running}).findings;
      for (const Finding& finding : findings) CHECK_THAT(to_text(machine, finding), says("remedy"));
      CHECK(to_dot(machine, findings).ends_with("}\n"));
      CHECK(Runner::restore(machine, Runner{machine}.save()).state() == Runner{machine}.state());
    } catch (const infuse::LoadError& error) {
      CHECK(error.diagnostics().at(0).line > 0);
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("recoverable is decided where the chains of firings outgrow the budget", "[no-sanitizer]") {
  std::size_t doubts = 0;
  for (const std::uint32_t seed : seeds(6)) {
    INFO("seed " << seed);
    const Machine machine =
        random_machine::numeric_builder({{24, 60, 6}, 5, seed % 3 != 0}, seed).recoverable("S0").build();
    Options options{.method = Method::running, .ignore = {{Kind::cycle}, {Kind::dead_rule}, {Kind::unreachable_state}}};
    const Verdict exact = verify(machine, options);
    REQUIRE(exact.warnings.empty());
    for (options.max_nodes = 2'000; options.max_nodes < 100'000; options.max_nodes *= 2) {
      try {
        const auto [findings, warnings] = verify(machine, options);
        REQUIRE(findings.size() == exact.findings.size());
        if (findings.empty()) continue;
        CHECK(std::ranges::includes(indices_of(exact.findings[0].states), indices_of(findings[0].states)));
        doubts += !warnings.empty() && warnings[0].message.find("more states") != std::string::npos ? 1 : 0;
      } catch (const LimitError& error) {
        CHECK_THAT(error.what(), says("budget"));
      }
    }
  }
  CHECK(doubts > 0);
}

TEST_CASE("where each variable is a sensor, running reaches what reachable does", "[no-sanitizer]") {
  for (const std::uint32_t seed : seeds(3)) {
    const std::size_t variables = 10 + seed % 3;
    const Machine machine =
        builder_of(generate({30, 90, variables}, seed, random_machine::every_extra(variables - 3, 3, 0))).build();
    const auto digest = [&](Method method) {
      std::set<std::string> lines;
      const Verdict verdict =
          verify(machine, {.method = method, .ignore = {{Kind::race}, {Kind::dead_rule}, {Kind::dead_state}}});
      for (const Finding& finding : verdict.findings) {
        const bool is_by_state = finding.kind != Kind::cycle && finding.kind != Kind::nondeterminism;
        for (const std::string& rule : finding.kind == Kind::cycle ? finding.rules : std::vector<std::string>{})
          lines.insert(rule);
        for (const std::string& state : finding.states.empty() ? std::vector{finding.state} : finding.states) {
          lines.insert(fmt::format("{} {} {} {}", name_of(finding.kind), state,
                                   finding.kind == Kind::cycle ? "" : fmt::format("{}", fmt::join(finding.rules, " ")),
                                   is_by_state && finding.trace ? finding.trace->size() : 0));
        }
      }
      return lines;
    };
    INFO("seed " << seed);
    CHECK(digest(Method::running) == digest(Method::reachable));
  }
}
