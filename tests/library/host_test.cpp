// The library is a guest in its host's process, whatever the host does. ThreadSanitizer runs this one.
#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <thread>

#include "support/rules.hpp"

namespace {

using infuse::Checker;
using infuse::Engine;
using infuse::RecordView;

const std::string pairs = R"(
  record R { k: int, x: real } context C of R keep last 50 extern predicate fine(a: R, b: R)
  constraint keyed: forall a in C, b in C: a.k == b.k implies fine(a, b)
  constraint tenths: forall a in C, b in C: a.k == b.k implies a.x / 10 == 0.1 or b.x != 1)";

struct Row {
  int k;
  double x;
};

infuse::Outcome push_many(Checker& checker, int count = 1'000) {
  std::vector<Row> rows;
  rows.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) rows.push_back({i % 7, 1.0 + i % 11});
  return checker.source<Row>("R", infuse::field("k", &Row::k), infuse::field("x", &Row::x)).push(rows);
}

Checker checker_with(const std::function<bool()>& fine, infuse::Options options = {}) {
  options.predicates.define("fine", [fine](RecordView, RecordView) { return fine(); });
  return checker_for(pairs, options);
}

/// Runs the work on a thread of its own, and returns what that gave `pthread_join`.
void* on_a_thread(std::function<void()> work, std::size_t stack_bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const auto run = [](void* given) -> void* { return (*static_cast<std::function<void()>*>(given))(), nullptr; };
  REQUIRE(pthread_create(&thread, &attributes, run, &work) == 0);
  void* result = nullptr;
  pthread_join(thread, &result);
  return result;
}

}  // namespace

TEST_CASE("workers compute in the caller's floating-point mode, as it is at each call") {
  const tbb::global_control allow{tbb::global_control::max_allowed_parallelism, 2};
  const Engine engine = GENERATE(Engine::automatic, Engine::infuse);
  std::atomic<bool> on_worker = false, rounded_otherwise = false;
  int wanted = FE_TONEAREST;
  const auto fine = [&, caller = std::this_thread::get_id()] {
    if (std::this_thread::get_id() != caller) on_worker = true;
    if (!on_worker) std::this_thread::sleep_for(100us);
    if (std::fegetround() != wanted) rounded_otherwise = true;
    return true;
  };
  Checker shared = checker_with(fine, {.engine = engine, .threads = 2}),
          alone = checker_with([] { return true; }, {.threads = 1});
  const Lines nearest = brief(push_many(shared, 300));
  CHECK(nearest == brief(push_many(alone, 300)));

  on_worker = false;
  std::fesetround(wanted = FE_DOWNWARD);
  const Lines by_shared = brief(push_many(shared, 300)), by_alone = brief(push_many(alone, 300));
  std::fesetround(FE_TONEAREST);
  CHECK(on_worker);
  CHECK_FALSE(rounded_otherwise);
  CHECK((by_shared == by_alone));
}

TEST_CASE("a thread can be cancelled inside a predicate, a getter or a sink", "[no-sanitizer]") {
  const std::string where = GENERATE("predicate", "getter", "sink");
  const std::size_t threads = GENERATE(1, 2);
  std::optional<Checker> checker;
  void* const result = on_a_thread(
      [&] {
        const auto cancel_in = [&where, caller = pthread_self()](const char* place) {
          if (where != place) return true;
          pthread_equal(caller, pthread_self()) != 0 ? static_cast<void>(pthread_cancel(caller))
                                                     : std::this_thread::sleep_for(1ms);
          return pthread_testcancel(), true;
        };
        checker = checker_with([=] { return cancel_in("predicate"); }, {.threads = threads});
        checker->deliver_to({.on_event = [=](const infuse::Event&) { cancel_in("sink"); }});
        const auto key = [=](const Row& row) { return cancel_in("getter") ? row.k : 0; };
        checker->source<Row>("R", infuse::field("k", key), infuse::field("x", &Row::x)).push({0, 1});
        push_many(*checker);
      },
      8 << 20);
  CHECK(result == PTHREAD_CANCELED);
  if (where != "getter") CHECK_THROWS_WITH(checker->drain(), says("has failed"));
}

TEST_CASE("rules nested to the limit load, explain and run on a small stack", "[no-sanitizer]") {
  std::string deep = "a.k > 0", sum = "a.k";
  for (int i = 0; i < 90; ++i) deep = fmt::format("(a.k != {} {} ({}))", i, i % 2 == 0 ? "and" : "or", deep);
  for (int i = 0; i < 480; ++i) sum += " + b.k";
  const std::string text = "record R { k: int } context C of R keep last 5 constraint deep: forall a in C: " + deep +
                           " constraint sum: forall a in C, b in C: " + sum + " > 0";
  std::size_t events = 0;
  on_a_thread(
      [&] {
        const auto rules = infuse::Rules::parse(text);
        events += infuse::explain(rules).empty() ? 0 : 1;
        for (const Engine engine : {Engine::automatic, Engine::pcc})
          events += Checker{rules, {engine}}.push("R", {{"k", -1}}).events.size();
      },
      128 << 10);
  CHECK(events >= 3);
}

TEST_CASE("a predicate or a sink may destroy its checker, and the call still ends well") {
  const bool in_sink = GENERATE(false, true);
  std::optional<Checker> checker;
  checker = checker_with([&] { return in_sink ? void() : checker.reset(), false; }, {.threads = 1});
  if (in_sink) checker->deliver_to({.on_event = [&](const infuse::Event&) { checker.reset(); }});
  const infuse::Outcome outcome = checker->push("R", {{"k", 1}, {"x", 2}});
  CHECK_FALSE(checker);
  CHECK(brief(outcome) == (in_sink ? Lines{} : Lines{"+keyed 1 1"}));
}

TEST_CASE("predicate errors are capped in each call, and all are counted") {
  Checker checker = checker_with([]() -> bool { throw std::runtime_error("the database is down"); });
  const infuse::Outcome outcome = push_many(checker, 200);
  REQUIRE(outcome.errors.size() == 100);
  CHECK(outcome.errors.front().records.front().id() == "1");
  CHECK(checker.stats().predicate_errors > 2'000);
  CHECK_THAT(printed(checker.stats()), says("predicate errors: "));
  CHECK_FALSE(checker.push("R", {{"k", 0}, {"x", 2}}).errors.empty());
}

TEST_CASE("an interrupt ends a call in the middle of a step, after the events of the steps before") {
  struct Stop {};
  std::atomic<int> polls = 0;
  const Engine engine = GENERATE(Engine::automatic, Engine::infuse);
  Checker checker = checker_for(R"(
    record R { n: int } context M of R managed
    constraint first: forall a in M: a.n != 0
    constraint slow: forall a in M, b in M, c in M: (a.n + b.n + c.n) % 1000 != 999)",
                                {.engine = engine, .interrupt = [&polls] { ++polls > 3 ? throw Stop{} : void(); }});
  infuse::Batch all{checker.rules()}, batch{checker.rules()};
  for (int n = 1; n < 300; ++n) all.add("M", n, {{"n", n}});
  batch.add("M", 0, {{"n", 0}}).group(all);
  Lines seen;
  checker.deliver_to(
      {.on_event = [&seen](const infuse::Event& event) { seen.push_back(event.violation.constraint()); }});
  CHECK_THROWS_AS(checker.apply(batch), Stop);
  CHECK(polls < 300);
  CHECK(seen == Lines{"first"});
  CHECK_THROWS_WITH(checker.holds("first"), says("has failed"));
}
