// The paper's RQ4, and the case that its concurrent points exist for.
#include <cmath>

#include "experiments.hpp"

namespace bench {
namespace {

using infuse::Batch;
using infuse::Checker;
using infuse::Engine;

double average_task_seconds(const std::string& text, const std::string& data) {
  const infuse::Rules rules = infuse::Rules::parse(text);
  const Recording recording{rules, data};
  Batch batch{rules};
  for (std::size_t index = 0; index < recording.rows.size(); ++index) recording.append(index, batch);

  Checker checker{rules, {.engine = Engine::infuse, .steps = infuse::Steps::change}};
  infuse::Outcome outcome;
  const double seconds = seconds_of([&] { outcome = checker.apply(batch); });
  Findings found, expected;
  found.add(outcome);
  expected.add(Checker{rules, {.steps = infuse::Steps::change}}.apply(batch));
  found.require_same(expected);
  return seconds / static_cast<double>(checker.stats().constraints.front().tasks);
}

/// Some microseconds of arithmetic that the compiler cannot skip.
bool expensive(infuse::RecordView a, infuse::RecordView b) {
  double state = a.get<double>("n") + 0.5 * b.get<double>("n");
  for (int i = 0; i < 700; ++i) state = std::sin(state) + 1.5 * std::sqrt(std::abs(state) + i);
  return state > 0 && (a.get<int>("n") + b.get<int>("n")) % 499 != 0;
}

}  // namespace

void structure(Arguments arguments) {
  const std::string head = R"(
    record Fix { time: time, taxi: text, lon: real, lat: real, status: int }
    context A of Fix where status != 0 keep 20s
    context B of Fix where status != 0 keep 20s
    constraint c: )";
  fmt::print("Structure\tµs per task\n");
  for (const auto& [name, formula] :
       {std::pair{"parallel", "(forall a in A: a.lon <= 116) and (forall b in B: b.lat >= 20)"},
        std::pair{"nested",
                  "forall a in A, b in B: a.taxi == b.taxi implies distance(a.lon, a.lat, b.lon, b.lat) <= 0.025"}}) {
    fmt::print("{}\t{}\n", name, 1e6 * average_task_seconds(head + formula, arguments[0]));
  }
}

void sets(Arguments arguments) {
  const auto rules = infuse::Rules::parse(
      "record R { n: int } context A of R managed context B of R managed constraint c: forall a in A, b in B: a.n != "
      "b.n");
  const std::size_t elements = std::stoul(arguments[1]);
  Checker checker{rules, {.engine = Engine::infuse}}, reference{rules};
  // As a group, so that even updates, which both hide and expose, make one task.
  const auto task = [&](const auto& edit, std::size_t count) {
    Batch changes{rules}, batch{rules};
    for (std::size_t i = 0; i < count; ++i) edit(changes, i);
    batch.group(changes);
    const double seconds = seconds_of([&] { checker.apply(batch); });
    reference.apply(batch);
    if (checker.violations() != reference.violations())
      throw std::runtime_error("the contenders found different violations");
    return 1e6 * seconds;
  };
  task(
      [](Batch& batch, std::size_t i) {
        batch.add("A", i, {{"n", 2 * i}}).add("B", i, {{"n", 2 * i + 1}});
      },
      elements);

  fmt::print("Set size\tASet, µs\tUSet, µs\tDSet, µs\n");
  for (const std::size_t size : {1, 2, 4, 8, 16}) {
    std::vector<double> added, updated, deleted;
    for (std::size_t round = std::stoul(arguments[0]); round > 0; --round) {
      const char* context = round % 2 == 0 ? "A" : "B";
      const auto put = [&](Batch& batch, std::size_t i) {
        batch.add(context, elements + i, {{"n", i == 0 ? round : 2 * elements + i}});
      };
      added.push_back(task(put, size));
      updated.push_back(task(put, size));
      deleted.push_back(task([&](Batch& batch, std::size_t i) { batch.remove(context, elements + i); }, size));
    }
    fmt::print("{}\t{}\t{}\t{}\n", size, median(added), median(updated), median(deleted));
  }
}

void predicate(Arguments arguments) {
  const auto rules = infuse::Rules::parse(R"(
    record R { at: time, n: int }
    context A of R where n % 2 == 0 keep 200s
    context B of R where n % 2 == 1 keep 200s
    extern predicate fine(a: R, b: R)
    constraint c: forall a in A, b in B: fine(a, b))");
  Batch batch{rules};
  for (int i = 0; i < std::stoi(arguments[1]); ++i)
    batch.push("R", {{"at", infuse::Time{std::chrono::seconds{i}}}, {"n", i * 37}});

  std::array<std::vector<double>, 2> seconds, gains;
  for (std::size_t round = std::stoul(arguments[0]); round > 0; --round) {
    std::array<Findings, 2> findings;
    for (const std::size_t i : {0, 1}) {
      Checker checker{rules, {.threads = i + 1, .predicates = infuse::Predicates{}.define("fine", expensive)}};
      seconds[i].push_back(seconds_of([&] { findings[i].add(checker.apply(batch)); }));
      gains[i].push_back(seconds[0].back() / seconds[i].back());
      findings[i].require_same(findings[0]);
    }
  }
  fmt::print("Threads\tSeconds\tSpeed-up\n");
  for (const std::size_t i : {0, 1}) fmt::print("{}\t{}\t{}\n", i + 1, median(seconds[i]), median(gains[i]));
}

}  // namespace bench
