// infuse_bench_adapt [--quick] [--json FILE]
//
// Times the four methods at the sizes of Table 8.2 of Sama's thesis, and at ten times its largest. A time is the CPU
// time of one `verify`, which finds every fault but the hazards, as the mean over machines from several seeds.
// Then it times `running`, and the runner beside the checker. The exit status is 1 if a target is missed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <iostream>

#include "generator.hpp"
#include "running.hpp"

namespace {

using infuse::adapt::Machine;
using infuse::adapt::Method;
using random_machine::Size;

constexpr std::array methods{Method::enumerative, Method::global, Method::local, Method::reachable};
constexpr double most_growth = 30;                   // of `local`, for ten times the size
constexpr std::size_t most_variables_to_reach = 20;  // beyond it, `reachable` would take up most of the run

struct Case {
  Size size;
  bool in_quick_run = false;
};

// clang-format off
constexpr std::array<Case, 22> cases{{
    {{10, 40, 10}, true}, {{10, 40, 15}}, {{10, 40, 20}}, {{10, 40, 25}}, {{10, 40, 30}}, {{10, 40, 35}}, {{10, 40, 40}},
    {{10, 45, 15}}, {{10, 60, 20}}, {{10, 75, 25}}, {{10, 90, 30}},
    {{10, 30, 10}}, {{15, 45, 15}}, {{20, 60, 20}, true}, {{25, 75, 25}}, {{30, 90, 30}, true}, {{35, 105, 35}},
    {{40, 120, 40}}, {{45, 135, 45}}, {{100, 300, 100}}, {{200, 600, 200}, true}, {{2000, 6000, 2000}, true}}};
// clang-format on

using Milliseconds = std::optional<double>;  // nothing if the method refuses, or is not run

struct Row {
  std::string name;
  std::array<Milliseconds, methods.size()> times;
  std::array<bool, methods.size()> was_run{};

  [[nodiscard]] const Milliseconds& operator[](Method method) const {
    return times.at(static_cast<std::size_t>(method));
  }
};

Milliseconds mean_time(const std::vector<Machine>& machines, Method method) try {
  const std::clock_t start = std::clock();
  for (const Machine& machine : machines) verify(machine, {.method = method});
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(machines.size());
} catch (const infuse::adapt::LimitError&) {
  return std::nullopt;
}

Row measure(std::string name, const std::vector<Machine>& machines, bool with_reachable) {
  Row row{std::move(name)};
  fmt::print("{:<20}", row.name);
  for (std::size_t i = 0; i < methods.size(); ++i) {
    row.was_run[i] = with_reachable || methods[i] != Method::reachable;
    if (row.was_run[i]) row.times[i] = mean_time(machines, methods[i]);
    fmt::print("{:>13}", row.times[i] ? fmt::format("{:.1f}", *row.times[i]) : row.was_run[i] ? "refused" : "-");
  }
  fmt::print("\n");
  std::fflush(stdout);
  return row;
}

std::vector<Row> measure_table(bool quick) {
  const std::uint32_t seeds = quick ? 3 : 10;
  fmt::print("{:<20}", "CPU ms");
  for (const Method method : methods) fmt::print("{:>13}", name_of(method));
  fmt::print("\n");
  std::vector<Row> rows{
      measure("PhoneAdapter", std::vector(seeds, Machine::load(INFUSE_MACHINES "/phone_adapter.machine")), true)};
  for (const auto& [size, in_quick_run] : cases) {
    if (quick && !in_quick_run) continue;
    std::vector<Machine> machines;
    for (std::uint32_t seed = 1; seed <= seeds; ++seed) machines.push_back(builder_of(generate(size, seed)).build());
    rows.push_back(measure(fmt::format("({}, {}, {})", size.states, size.rules, size.variables), machines,
                           size.variables <= most_variables_to_reach));
  }
  return rows;
}

std::string json_of(const Row& row) {
  std::string text = fmt::format(R"({{"machine":"{}")", row.name);
  for (std::size_t i = 0; i < methods.size(); ++i) {
    if (!row.was_run[i]) continue;
    text += fmt::format(R"(,"{}_ms":{})", name_of(methods[i]),
                        row.times[i] ? fmt::format("{:.3f}", *row.times[i]) : "null");
  }
  return text + '}';
}

int run(bool quick, const std::string& json_path) {
  const std::vector<Row> rows = measure_table(quick);
  const std::vector<Figure> figures = measure_running(quick);
  fmt::print("\n");
  for (const auto& [name, value, unit, remark, most] : figures)
    fmt::print("{:<42}{:>9.3g} {:<7}{}\n", name, value, unit, remark);
  const auto time = [&](std::string_view name, Method method) {
    return (*std::ranges::find(rows, name, &Row::name))[method];
  };
  const Milliseconds small = time("(200, 600, 200)", Method::local);
  const Milliseconds large = time("(2000, 6000, 2000)", Method::local);
  const std::string growth = small && large ? fmt::format("{:.1f}", *large / *small) : "null";
  bool all_met = true;
  const auto target = [&](const std::string& claim, bool met) {
    fmt::print("{}: {}\n", met ? "met" : "MISSED", claim);
    all_met &= met;
  };
  fmt::print("\n");
  target(fmt::format("local takes {} times as long for ten times (200, 600, 200); at most {}", growth, most_growth),
         small && large && *large <= most_growth * *small);
  target("global finishes (30, 90, 30)", time("(30, 90, 30)", Method::global).has_value());
  target("reachable finishes (20, 60, 20)", time("(20, 60, 20)", Method::reachable).has_value());
  std::vector<std::string> named_figures;
  for (const auto& [name, value, unit, remark, most] : figures) {
    if (most > 0) target(fmt::format("{}: {:.3g} {}; at most {}", name, value, unit, most), value <= most);
    named_figures.push_back(fmt::format(R"({{"name":"{}","value":{:.4g},"unit":"{}"}})", name, value, unit));
  }

  if (!json_path.empty()) {
    std::vector<std::string> objects(rows.size());
    std::ranges::transform(rows, objects.begin(), json_of);
    std::ofstream file{json_path};
    file << fmt::format(R"({{"local_growth":{},"targets_met":{},"rows":[{}],"running":[{}]}})", growth, all_met,
                        fmt::join(objects, ","), fmt::join(named_figures, ","))
         << '\n';
    file.close();
    if (!file) throw std::runtime_error("cannot write " + json_path);
  }
  return all_met ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  bool quick = false;
  std::string json_path;
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "--quick") {
      quick = true;
    } else if (argument == "--json" && i + 1 < argc) {
      json_path = argv[++i];
    } else {
      throw std::invalid_argument("usage: infuse_bench_adapt [--quick] [--json FILE]");
    }
  }
  return run(quick, json_path);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
