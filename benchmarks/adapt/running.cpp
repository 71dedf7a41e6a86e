#include "running.hpp"

#include <ctime>

#include <infuse/adapt/driver.hpp>

#include "numeric.hpp"

namespace {

namespace adapt = infuse::adapt;
using infuse::Checker;
using infuse::Rules;
using infuse::Time;
using namespace std::chrono_literals;

template <typename Work>
double cpu_seconds_of(const Work& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// The slowest of the machines.
Figure verification(std::string name, const std::vector<adapt::Machine>& machines, bool hazards, double target) {
  Figure figure{std::move(name), -1, "s", {}, target};
  for (const adapt::Machine& machine : machines) {
    adapt::Verdict verdict;
    const double seconds = cpu_seconds_of([&] { verdict = verify(machine, {adapt::Method::running, hazards}); });
    if (seconds < figure.value) continue;
    figure.value = seconds;
    figure.remark = fmt::format("{} findings{}", verdict.findings.size(),
                                verdict.warnings.empty() ? "" : ", not all with a shortest trace");
  }
  return figure;
}

Figure numeric(std::size_t thresholds, bool only_and, std::uint32_t seeds) {
  const random_machine::Numeric shape{{200, 600, 20}, thresholds, only_and, {.invariants = 30, .equal_priorities = 30}};
  std::vector<adapt::Machine> machines;
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) machines.push_back(numeric_builder(shape, seed).build());
  return verification(fmt::format("(200, 600, 20), {} thresholds, {}", thresholds, only_and ? "and" : "and/or"),
                      machines, false, 60);
}

/// A temperature that swings through the heater's thresholds, with noise.
std::vector<double> temperatures(std::size_t count, std::uint32_t seed) {
  std::mt19937 random{seed};
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = 20 + 2 * std::sin(static_cast<double>(i) / 10) + static_cast<double>(random() % 100) / 100;
  }
  return values;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// One call for each reading, by name and on one thread. The rounds take turns, and each figure is their median.
void add_calls(std::vector<Figure>& figures, std::size_t count) {
  const auto rules = Rules::load(INFUSE_MACHINES "/heater.rules");
  const auto heater = adapt::Machine::load(INFUSE_MACHINES "/heater.machine");
  const std::vector<double> readings = temperatures(count, 1);
  const auto nanoseconds_of = [&](const auto& take) {
    Time at{};
    return 1e9 / static_cast<double>(count) * cpu_seconds_of([&] {
             for (const double celsius : readings) take(at += 10s, celsius);
           });
  };
  std::vector<double> checking;
  std::vector<double> reporting;
  std::vector<double> driving;
  std::vector<double> ratios;
  std::size_t firings = 0;
  for (int round = 0; round < 5; ++round) {
    Checker alone{rules, {.threads = 1}};
    checking.push_back(nanoseconds_of([&](Time at, double celsius) {
      alone.push("Reading", {{"at", at}, {"celsius", celsius}});
    }));

    adapt::Runner runner{heater};
    firings = 0;
    reporting.push_back(nanoseconds_of([&](Time at, double celsius) {
      firings += runner.report("Reading", {{"celsius", celsius}}, at).size();
    }));
    ratios.push_back(reporting.back() / checking.back());

    Checker checker{rules, {.threads = 1, .all_verdicts = true}};
    std::size_t driven = 0;
    adapt::Driver driver{checker, adapt::Runner{heater}, [&](const adapt::Runner::Event&) { ++driven; }};
    driving.push_back(nanoseconds_of([&](Time at, double celsius) {
      checker.push("Reading", {{"at", at}, {"celsius", celsius}});
      driver.advance(checker.clock());
    }));
    if (driven != firings) throw std::logic_error("the driver and the runner disagree");
  }
  figures.push_back({"Checker::push", median(checking), "ns"});
  figures.push_back(
      {"Runner::report", median(reporting), "ns", fmt::format("{} firings in {} reports", firings, count)});
  figures.push_back({"Both, through a Driver", median(driving), "ns"});
  figures.push_back({"A report over a record", median(ratios), "times", {}, 1});
}

}  // namespace

std::vector<Figure> measure_running(bool quick) {
  const auto drone = adapt::Machine::load(INFUSE_MACHINES "/drone.machine");
  std::vector<Figure> figures{verification("Drone", {drone}, false, 1),
                              verification("Drone, with hazards", {drone}, true, 1)};
  figures.push_back(numeric(9, true, quick ? 1 : 2));
  if (!quick) {
    figures.push_back(numeric(9, false, 2));
    figures.push_back(numeric(99, false, 2));
  }
  add_calls(figures, quick ? 200'000 : 1'000'000);
  return figures;
}
