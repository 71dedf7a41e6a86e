// What must not grow with the window or with the rules. Work is counted, by the interrupt's polls, and never timed.
#include <fmt/format.h>

#include <array>
#include <random>

#include "support/rules.hpp"

namespace {

struct Run {
  std::size_t polls = 0;  // one for every few thousand elements that a search visits
  Lines events;
};

Run run(const std::string& constraints, std::size_t window, std::size_t records,
        infuse::Engine engine = infuse::Engine::automatic) {
  const auto rules = infuse::Rules::parse(fmt::format(R"(
    record R {{ at: time, key: int, fleet: int, site: text, start: real, end: real, x: real, y: real, r: real }}
    record Zone {{ x: real, y: real, r: real }}
    context A of R keep {}ms context Zones of Zone managed {})",
                                                      window, constraints));
  std::mt19937 random{1};
  const auto uniform = [&](double most) { return most * static_cast<double>(random()) / 0x1p32; };
  const double side = std::sqrt(static_cast<double>(window));
  infuse::Batch batch{rules};
  for (const int radius : {1, 3, 1000}) batch.add("Zones", radius, {{"x", 0}, {"y", 0}, {"r", radius}});
  for (std::size_t i = 0; i < records; ++i) {
    const double start = uniform(static_cast<double>(window));
    const std::array<infuse::Value, 9> row{
        at(i * 1ms), random() % (window / 2), i % 2,         i % 2 == 0 ? "the northern site" : "the north",
        start,       start + uniform(1),      uniform(side), uniform(side),
        uniform(1)};
    batch.push(rules.records()[0], row);
  }
  Run run;
  infuse::Checker checker{rules, {.engine = engine, .threads = 1, .interrupt = [&run] { ++run.polls; }}};
  run.events = brief(checker.apply(batch));
  return run;
}

std::string forbidden_by(int count) {
  std::string formula = "forall a in A: a.r < 2";
  for (int i = 0; i < count; ++i)
    formula += fmt::format(" and not (exists b{0} in A: b{0}.key == a.key and floor(b{0}.r * 500) == {0})", i);
  return formula;
}

}  // namespace

TEST_CASE("a record meets its candidates, and not the window") {
  const std::string pair = "forall a in A, b in A: a.at < b.at and ";
  const std::string formula = GENERATE_COPY(
      pair + "a.fleet == b.fleet implies distance(a.x, a.y, b.x, b.y) <= 90",
      pair + "a.fleet == b.fleet implies meters(a.x / 100, a.y / 100, b.x / 100, b.y / 100) <= 100000",
      pair + "a.fleet == b.fleet implies a.site == b.site",
      pair + "a.fleet == b.fleet implies a.end <= b.start or b.end <= a.start",
      pair + "abs(a.start - b.start) <= 1 implies abs(a.r - b.r) > 0.5",
      pair + "abs(a.r - b.r) <= 0.5 implies abs(a.start - b.start) > 1",
      pair + "true implies distance(a.x, a.y, b.x, b.y) > b.r",
      pair +
          "a.key == b.key implies exists z in Zones: distance(a.x, a.y, z.x, z.y) <= z.r and distance(b.x, b.y, z.x, "
          "z.y) <= z.r",
      std::string{"forall a in A: exists b in A: b.start < a.start and a.start < b.end"}, forbidden_by(14));
  CAPTURE(formula);
  const std::string constraint = "constraint c: " + formula;
  CHECK((run(constraint, 150, 300).events == run(constraint, 150, 300, infuse::Engine::pcc).events));
  // A scan of the window would poll 1,400 times or more.
  CHECK(run(constraint, 4'000, 5'000).polls < 150);
}

TEST_CASE("an aggregate is kept up, and only its own group is looked at again") {
  const std::string kind =
      GENERATE("count", "count_distinct", "sum", "avg", "stddev", "min", "max", "median", "first", "last");
  const std::string range = GENERATE("R", "Now");
  const std::string constraint = fmt::format(
      "context Now of R keep last 1 per fleet constraint c: forall a in {}: {}(b in A where b.fleet == a.fleet and b "
      "!= a: b.r) > a.r / 2",
      range, kind);
  CAPTURE(constraint);
  CHECK((run(constraint, 150, 300).events == run(constraint, 150, 300, infuse::Engine::pcc).events));
  CHECK(run(constraint, 4'000, 5'000).polls < 50);
}

TEST_CASE("an aggregate that cannot be kept up meets only what its guards find") {
  const std::string constraint =
      "constraint c: forall a in A: count(b in A where distance(a.x, a.y, b.x, b.y) < 1) < 7";
  CHECK((run(constraint, 40, 100).events == run(constraint, 40, 100, infuse::Engine::pcc).events));
  CHECK(run(constraint, 4'000, 5'000).polls < 150);
}

TEST_CASE("rules that differ in a constant share one probe") {
  const std::string test = GENERATE("abs(a.x - b.x) <= {}", "a.x < {} or b.x < a.x");
  const auto polls = [&](int count) {
    std::string constraints;
    for (int i = 0; i < count; ++i) {
      constraints += fmt::format("constraint c{}: forall a in A, b in A: a.key == b.key implies {}\n", i,
                                 fmt::format(fmt::runtime(test), 40 + i));
    }
    return run(constraints, 2'000, 4'000).polls;
  };
  CHECK(polls(300) <= polls(10) + 1);
}

TEST_CASE("a selective rule does not take the threshold of one that is unlike it") {
  std::string selective;
  for (int i = 0; i < 8; ++i) {
    selective += fmt::format(
        "constraint c{0}: forall a in A, b in A: a.r > 0.999{0} and a.fleet == b.fleet implies floor(a.x + b.x) % 7 != "
        "8\n",
        i);
  }
  const std::string unlike = "constraint other: forall a in A, b in A: a.r > 0.1 and a.key == b.key implies b.r < 2";
  CHECK(run(selective + unlike, 2'000, 4'000).polls < 50);
}

TEST_CASE("rules that differ in a radius share a few grids") {
  const auto rules = [](int first, int last) {
    std::string constraints;
    for (int i = first; i <= last; ++i) {
      constraints += fmt::format(
          "constraint c{}: forall a in A, b in A: distance(a.x, a.y, b.x, b.y) <= {} implies a.r + b.r < 1.9\n", i,
          1 + i / 200.0);
    }
    return constraints;
  };
  CHECK(run(rules(0, 100), 2'000, 4'000).polls <= 2 * run(rules(100, 100), 2'000, 4'000).polls + 2);
  CHECK((run(rules(90, 100), 150, 300).events == run(rules(90, 100), 150, 300, infuse::Engine::pcc).events));
}
