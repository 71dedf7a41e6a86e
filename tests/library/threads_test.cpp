// Extern predicates and threads. ThreadSanitizer runs this one.
#include <oneapi/tbb/global_control.h>

#include <atomic>
#include <filesystem>
#include <future>
#include <random>
#include <thread>

#include "support/rules.hpp"

namespace {

using infuse::Checker;
using infuse::Engine;
using infuse::Outcome;
using infuse::RecordView;
using infuse::Schedule;

const std::string pairs = R"(
  record R { at: time, n: int }
  context A of R where n % 2 == 0 keep 50s
  context B of R where n % 2 == 1 keep 70s
  extern predicate fine(a: R, b: R)
  constraint slow: forall a in A, b in B: fine(a, b)
)";

const std::string more = R"(
  constraint differ: forall a in A, b in B: a.n * b.n % 101 != 1
  constraint covered: forall a in A: exists b in B: a.n + 1 == b.n
  constraint mixed: forall a in A: a.n < 90 and forall b in B: a.n + b.n != 99
)";

infuse::Batch stream(const infuse::Rules& rules, int count) {
  std::mt19937 random{1};
  infuse::Batch batch{rules};
  for (int i = 0; i < count; ++i) batch.push("R", {{"at", at(i * 1s)}, {"n", random() % 100}});
  return batch;
}

/// Slow now and then, so that the engine forks and the workers get their turn.
bool fine(RecordView a, RecordView b) {
  const int sum = a.get<int>("n") + b.get<int>("n");
  if (sum % 61 == 0) std::this_thread::sleep_for(50us);
  if (sum == 77) throw std::runtime_error("seventy-seven");
  return sum != 101;
}

Outcome run(const infuse::Rules& rules, infuse::Options options, int count) {
  options.predicates.define("fine", fine);
  return Checker{rules, options}.apply(stream(rules, count));
}

}  // namespace

TEST_CASE("one thread starts none, and a small call wakes none") {
  const auto threads = [] { return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {}); };
  const auto before = threads();
  const auto rules = infuse::Rules::parse(pairs + more);
  CHECK_FALSE(run(rules, {.threads = 1}, 300).events.empty());
  Checker small = checker_for("record R { n: int } context A of R keep all constraint c: forall a in A: a.n > 0");
  CHECK(brief(small.push("R", {{"n", 0}})) == Lines{"+c 1"});
  CHECK(threads() == before);
}

TEST_CASE("events and errors are the same on 1, 2 and 8 threads") {
  const tbb::global_control allow{tbb::global_control::max_allowed_parallelism, 8};
  const auto rules = infuse::Rules::parse(pairs + more);
  for (const Engine engine : {Engine::con_c, Engine::infuse, Engine::automatic}) {
    for (const Schedule schedule : {Schedule::immediate, Schedule::geas, Schedule::arranged}) {
      CAPTURE(engine, schedule);
      const int count = engine == Engine::con_c ? 90 : 300;
      const Outcome alone = run(rules, {engine, schedule, 1}, count);
      REQUIRE(alone.events.size() > 50);
      REQUIRE_FALSE(alone.errors.empty());
      for (const std::size_t threads : {2, 8}) {
        const Outcome shared = run(rules, {engine, schedule, threads}, count);
        CHECK((shared.events == alone.events && printed(shared) == printed(alone)));
      }
    }
  }
}

TEST_CASE("a predicate that throws on a worker, or calls its checker, leaves the checker sound") {
  const tbb::global_control allow{tbb::global_control::max_allowed_parallelism, 2};
  const auto rules = infuse::Rules::parse(pairs);
  const bool reenters = GENERATE(false, true);
  std::optional<Checker> checker;
  std::atomic<bool> on_worker = false;
  infuse::Options options{.threads = 2};
  options.predicates.define("fine", [&, caller = std::this_thread::get_id()](RecordView a, RecordView b) {
    if (!on_worker) std::this_thread::sleep_for(100us);
    if (a.get<int>("n") % 4 == 0) return fine(a, b);
    if (std::this_thread::get_id() != caller) on_worker = true;
    if (reenters) checker->push("R", {});
    throw std::runtime_error("no map here");
    return false;
  });
  checker.emplace(rules, options);
  const Outcome outcome = checker->apply(stream(rules, 300));
  CHECK(on_worker);
  REQUIRE_FALSE(outcome.errors.empty());
  CHECK(outcome.errors.back().constraint == "slow");
  CHECK(outcome.errors.back().records.size() == 2);
  CHECK_THAT(printed(outcome), says(reenters ? "already in a call" : "no map here"));

  const auto known = infuse::Rules::parse(pairs.substr(0, pairs.find("extern")) +
                                          "constraint slow: forall a in A, b in B: a.n % 4 != 0 or a.n + b.n != 101");
  Checker reference{known, {.engine = Engine::infuse}};
  CHECK(brief(outcome) == brief(reference.apply(stream(known, 300))));
  CHECK(brief(checker->drain()) == brief(reference.drain()));
}

TEST_CASE("two checkers run on two threads") {
  const auto rules = infuse::Rules::parse(pairs + more);
  std::future<Outcome> other = std::async(std::launch::async, [&] { return run(rules, {}, 400); });
  const Outcome own = run(rules, {}, 400);
  REQUIRE_FALSE(own.events.empty());
  CHECK((own.events == other.get().events));
}

TEST_CASE("an extern predicate beside a guard is called on the candidates only") {
  int calls = 0;
  infuse::Options options{.threads = 1};
  options.predicates.define(
      "near", [&calls](RecordView a, RecordView b, double limit, infuse::Duration gap, std::string_view unit) {
        ++calls;
        return a.id() != "3" || b.id() != "103" || limit != 2 || gap != 100s || unit != "km";
      });
  Checker checker = checker_for(R"(
    record R { at: time, n: int } context A of R keep all
    extern predicate near(a: R, b: R, limit: real, gap: duration, unit: text)
    constraint c: forall a in A, b in A: near(a, b, 2, b.at - a.at, "km") or a.n != b.n or a.at >= b.at)",
                                options);
  for (int i = 0; i < 200; ++i) checker.push("R", {{"at", at(i * 1s)}, {"n", i % 100}});
  CHECK(calls == 100);
  CHECK_THAT(checker, infuse::violated_by("c", {{3, 103}}));
}

TEST_CASE("an extern predicate must be defined as it is declared, and can filter a context") {
  const std::string rules =
      "record R { n: int } extern predicate wanted(r: R) context A of R where wanted(this) keep all constraint c: "
      "forall a in A: false";
  infuse::Options options;
  options.predicates.define("wantd", [](RecordView) { return true; });
  CHECK_THROWS_WITH(checker_for(rules, options), says("'wanted' is not defined; did you mean 'wantd'?"));
  options.predicates.define("wanted", [](int) { return true; });
  CHECK_THROWS_WITH(checker_for(rules, options), says("takes (RecordView), but its definition takes (int)"));

  options.predicates.define("wanted", [](RecordView r) { return r.get<std::uint8_t>("n") > 0; });
  Checker checker = checker_for(rules, options);
  CHECK(brief(checker.push("R", {{"n", 1}})) == Lines{"+c 1"});
  CHECK(printed(checker.push("R", {{"n", 256}})) ==
        "wanted threw in a where: 256 does not fit the type it is read as\n  R 2 {n: 256}\n");
}
