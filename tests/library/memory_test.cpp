// A program of its own, because it counts every allocation.
#include <infuse/infuse.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "base/access.hpp"
#include "base/tuning.hpp"
#include "support/rules.hpp"

namespace {

std::atomic<std::size_t> live_bytes = 0;
std::atomic<std::size_t> peak_bytes = 0;
std::atomic<long> allocations_until_failure = 0;  // 0 for never

void* counted(void* block) {
  peak_bytes = std::max<std::size_t>(peak_bytes, live_bytes += malloc_usable_size(block));
  return block;
}

bool is_due_to_fail() { return allocations_until_failure > 0 && --allocations_until_failure == 0; }

void fail_if_due() {
  if (is_due_to_fail()) throw std::bad_alloc{};
}

}  // namespace

// Defined here for a sanitizer's sake too, which would otherwise pair its own forms with these.
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return counted(std::malloc(size)); }

void* operator new(std::size_t size) {
  fail_if_due();
  return counted(std::malloc(size));
}

void* operator new[](std::size_t size) { return operator new(size); }

// simdjson allocates in this way.
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return is_due_to_fail() ? nullptr : counted(std::malloc(size));
}

void operator delete(void* block) noexcept {
  live_bytes -= malloc_usable_size(block);
  std::free(block);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
  fail_if_due();
  return counted(std::aligned_alloc(static_cast<std::size_t>(alignment), size));
}

void operator delete(void* block, std::align_val_t) noexcept { operator delete(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { operator delete(block); }
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, std::size_t) noexcept { operator delete(block); }

TEST_CASE("after a long stream of ever-new text keys, live memory is back where it was", "[no-sanitizer]") {
  const infuse::Engine engine = GENERATE(infuse::Engine::automatic, infuse::Engine::infuse);
  infuse::Checker checker = checker_for(R"(
    record R { at: time, key: text, n: int, before: text = previous(key per key within 9s) }
    context Window of R keep 20s
    context Latest of R keep last 1 per key keep 30s
    context Evicting of R keep last 3 keep 365d
    context Listed of R managed
    constraint same: forall a in Window, b in Latest: a.key == b.key implies a.n < b.n
    alarm unsure "{count(w in Window where w.key == a.key)}" on keyed per a.key for 2s clear after 2s
    constraint keyed: forall a in Latest: median(w in Window where w.key == a.key and w != a: w.n) < 3
    constraint whole: forall r in R: max(w in Window: w.at) >= r.at and count_distinct(w in Window: w.key) > min(w in Window: w.n)
    constraint listed: forall a in Evicting: exists b in Listed: a.key == b.key and a.n > b.n)",
                                        {.engine = engine, .threads = 1, .reorder = 3s});
  int count = 0;
  const auto feed = [&](int records) {
    const auto key = [](int number) {
      return "a key that is never seen again, number " + std::to_string(1'000'000 + number);
    };
    for (const int end = count + records; count < end; ++count) {
      const infuse::Fields fields{{"at", at(count * 1s)}, {"key", key(count)}, {"n", count % 7}};
      checker.push("R", fields);
      checker.add("Listed", key(count), fields);
      checker.remove("Listed", key(count - 10));
    }
  };
  feed(500);
  const std::size_t before = live_bytes;
  feed(10'000);
  CHECK(checker.stats().constraints[0].cleared > 10'000);
  CHECK(live_bytes < before + 4096);
}

TEST_CASE("in columns too, memory does not grow with ever-new keys", "[no-sanitizer]") {
  const auto rules = infuse::Rules::parse(R"(
    record R per key keep 1min { at: time, key: text, x: real, was: real = previous(x per key within 9s) }
    check R.x { flat: max(value over last 3) >= value }
    context Window of R keep 20s
    context Latest of R keep last 4 per key keep 30s
    constraint same: forall a in Window, b in Window: a.key == b.key implies a.x < b.x + 9
    constraint usual: forall r in R: median(w in Latest where w.key == r.key: w.x) < 6
    alarm unusual on usual per r.key clear after 2s)");
  REQUIRE(infuse::explain(rules).find("a batch of columns at a time") != std::string::npos);
  infuse::Checker checker{rules, {.threads = 1}};
  int count = 0;
  const auto peak_during = [&](int batches) {
    peak_bytes = live_bytes.load();
    for (int batch_number = 0; batch_number < batches; ++batch_number) {
      infuse::Batch batch{rules};
      for (const int end = count + 500; count < end; ++count) {
        const std::string key = "a key that is never seen again, number " + std::to_string(1'000'000 + count);
        batch.push("R", {{"at", at(count * 1s)}, {"key", key}, {"x", count % 7}});
      }
      checker.apply(batch);
    }
    return peak_bytes.load();
  };
  const std::size_t early = peak_during(100);
  CHECK(peak_during(400) < early + early / 10);
  CHECK(checker.stats().constraints.back().raised > 30'000);
}

TEST_CASE("whichever allocation of a call fails, the checker refuses later calls, and frees all that it had") {
  const auto rules = infuse::Rules::parse(R"(
    record R { at: time, key: text, n: int, x: real?, was: text = previous(key per n within 3s) }
    extern predicate odd(r: R)
    context Window of R keep 20s
    context Waiting of R where odd(this) after 1s keep 5s
    context Latest of R keep last 2 per key keep 9s
    context Listed of R managed
    constraint band: forall a in Window, b in Window: abs(a.n - b.n) < 2 and a.key != b.key implies a.x < 3
    constraint near: forall a in Waiting, b in Latest, c in Listed: distance(a.x, a.n, b.x, b.n) > 1 or c.n != a.n
    constraint listed: forall a in Latest: exists b in Listed: a.key == b.key
    constraint covered: forall a in Window: exists b in Latest: b.n > a.n
    constraint usual: forall r in R: stddev(w in Window where w.key == r.key: w.x) < median(w in Latest where w != r: w.n))");
  infuse::Batch batch{rules}, group{rules};
  group.add("Listed", "x", {{"at", at(0s)}, {"key", "k1"}, {"n", 5}})
      .add("Listed", 7, {{"at", at(0s)}, {"key", ""}, {"n", 1}});
  batch.group(group).push("R", {{"at", at(0s)}});
  for (int i = 0; i < 26; ++i) {
    batch.push(
        "R", {{"at", at((i % 9 == 8 ? i - 4 : i) * 1s)}, {"key", "k" + std::to_string(i % 3)}, {"n", i}, {"x", i % 5}});
  }
  batch.remove("Listed", "x").advance(at(30s));

  infuse::Options options{
      .engine = GENERATE(infuse::Engine::automatic, infuse::Engine::infuse), .threads = 1, .reorder = 2s};
  options.predicates.define("odd", [](infuse::RecordView r) { return r.get<int>("n") % 2 == 1; });
  const infuse::base::Tuning tuning{
      .inputs_per_slice = 7, .steps_per_part = 20, .buffered_events = 8, .large_bucket = 0, .shards = 2};
  const auto make = [&] { return infuse::detail::Access::make<infuse::Checker>(rules, options, tuning); };
  REQUIRE(make().apply(batch).events.size() > 50);

  long failures = 0, refusals = 0, leaks = 0;
  for (bool failed = true; failed;) {
    const std::size_t before = live_bytes;
    {
      infuse::Checker checker = make();
      allocations_until_failure = failures + 1;
      try {
        checker.apply(batch);
        failed = false;
      } catch (const std::bad_alloc&) {
        ++failures;
      }
      allocations_until_failure = 0;
      try {
        checker.drain();
      } catch (const infuse::UsageError&) {
        ++refusals;
      }
    }
    leaks += live_bytes == before ? 0 : 1;
  }
  CHECK(failures > 200);
  CHECK(refusals == failures);
  CHECK(leaks == 0);
}

TEST_CASE("a batch that could not grow is as it was") {
  const auto rules = infuse::Rules::parse(R"(
    record R { key: text, n: int? } context C of R keep all context M of R managed
    constraint c: forall a in C, m in M: missing(a.n) or a.key != m.key)");
  infuse::Batch group{rules};
  for (int i = 0; i < 5; ++i) group.add("M", i, {{"key", "a key too long for a small string"}});
  const infuse::Fields without{{"key", "a key too long for a small string"}}, with{without[0], {"n", 1}};
  for (long failing = 1;; ++failing) {
    infuse::Batch batch{rules};
    allocations_until_failure = failing;
    try {
      batch.push("R", without).group(group);
      break;
    } catch (const std::bad_alloc&) {
    }
    CHECK(infuse::Checker{rules}.apply(batch.push("R", with).group(group)).events.size() == 5);
  }
  allocations_until_failure = 0;
}

TEST_CASE("with a sink, memory follows the violations that stand, and not those that a call raises") {
  const auto rules = infuse::Rules::parse(R"(
    record R { at: time, v: int } context A of R keep 50ms
    constraint moves: forall a in A, b in A: a.at < b.at implies a.v != b.v)");
  infuse::Batch stuck{rules};
  for (int i = 0; i < 2'000; ++i) stuck.push("R", {{"at", at(i * 1ms)}, {"v", 7}});
  infuse::Checker checker{rules};
  std::size_t events = 0;
  checker.deliver_to({.on_event = [&events](const infuse::Event&) { ++events; }});
  const std::size_t before = peak_bytes = live_bytes.load();
  CHECK(checker.apply(stuck).events.empty());
  CHECK(events > 190'000);
  CHECK(peak_bytes - before < events * sizeof(infuse::Event) / 4);
}

TEST_CASE("memory that runs out under standing violations names their constraint") {
  infuse::Checker checker = checker_for(
      "record R { v: int } context A of R keep all constraint unique: forall a in A, b in A: a == b", {.threads = 1});
  for (int i = 0; i < 30; ++i) checker.push("R", {{"v", i}});
  const auto push = [&] {
    allocations_until_failure = 20;
    checker.push("R", {{"v", 0}});
  };
  CHECK_THROWS_WITH(push(), says("out of memory") && says("'unique'"));
}

TEST_CASE("whichever allocation of a reload fails, nothing has changed and nothing has leaked") {
  const std::string text = R"(
    record R { at: time, key: text, n: int }
    context Window of R keep 20s
    constraint steady: forall a in Window, b in Window where a.key == b.key: a.n - b.n < limit
    resolve steady drop worst
    hold R 3s
    alarm jumpy on steady per a.key for 1s)";
  infuse::Checker checker = checker_for("const limit = 3" + text, {.threads = 1});
  for (int i = 0; i < 12; ++i) checker.push("R", {{"at", at(i * 1s)}, {"key", i % 2 == 0 ? "even" : "odd"}, {"n", i}});
  const auto stricter = infuse::Rules::parse("const limit = 1" + text);
  const infuse::Checker planned{stricter};
  const auto snapshot = [&checker] {
    std::ostringstream out;
    checker.save(out);
    return out.str();
  };
  const std::string before = snapshot();
  long failures = 0, changes = 0, leaks = 0;
  for (bool failed = true; failed;) {
    const std::size_t bytes = live_bytes;
    allocations_until_failure = failures + 1;
    try {
      checker.reload(stricter);
      allocations_until_failure = 0;
      failed = false;
    } catch (const std::bad_alloc&) {
      ++failures;
      leaks += live_bytes == bytes ? 0 : 1;
      changes += snapshot() == before ? 0 : 1;
    }
  }
  CHECK(failures > 100);
  CHECK(std::pair{changes, leaks} == std::pair{0L, 0L});
}

namespace {

/// It makes each kind of call, and stops at the first that fails.
infuse_status use_the_c_interface() {
  infuse_rules* rules = nullptr;
  infuse_checker* checker = nullptr;
  infuse_checker* restored = nullptr;
  infuse_bytes snapshot{};
  infuse_bytes bookmark{};
  const auto ignore = [](void*, const auto*) {};
  const infuse_options options{.on_event = ignore,
                               .on_alarm = ignore,
                               .on_verdict = ignore,
                               .on_refusal = ignore,
                               .threads = 1,
                               .all_violations = true};

  // The text does not fit the first block of a result's memory.
  static const std::string long_key(3000, 'k');
  const std::array<infuse_field, 3> fields{
      {{"at", infuse_time(0)}, {"key", infuse_text(long_key.c_str())}, {"x", infuse_real(9)}}};

  infuse_status status = infuse_rules_parse(
      "record R per key { at: time, key: text, x: real } check R.x { low: value < 5 } context Listed of R managed",
      &rules);
  if (status == INFUSE_OK) status = infuse_checker_new(rules, &options, &checker);
  if (status == INFUSE_OK) status = infuse_push(checker, "R", fields.data(), fields.size(), 0);
#ifdef INFUSE_HAS_READ
  constexpr std::string_view json = R"({"at": "1970-01-01T00:00:01Z", "key": "a", "x": 7})";
  if (status == INFUSE_OK) status = infuse_push_json(checker, "R", json.data(), json.size(), 0);
#endif
  if (status == INFUSE_OK) status = infuse_add(checker, "Listed", "a", fields.data(), fields.size());
  if (status == INFUSE_OK) status = infuse_open_alarms(checker, ignore, nullptr);
  if (status == INFUSE_OK) status = infuse_save(checker, "a bookmark", &snapshot);
  if (status == INFUSE_OK) status = infuse_restore(snapshot.data, snapshot.size, &options, &restored, &bookmark);
  if (status == INFUSE_OK) status = infuse_reload(restored, rules);
  if (status == INFUSE_OK) status = infuse_remove(restored, "Listed", "a");
  if (status == INFUSE_OK) status = infuse_retire(restored, "key", infuse_text("a"));
  if (status == INFUSE_OK) status = infuse_advance(restored, 5'000'000);
  if (status == INFUSE_OK) status = infuse_settle(restored);

  infuse_bytes_free(&bookmark);
  infuse_bytes_free(&snapshot);
  infuse_checker_free(restored);
  infuse_checker_free(checker);
  infuse_rules_free(rules);
  return status;
}

}  // namespace

TEST_CASE("whichever allocation fails, the C interface says so, and frees all that it had") {
  REQUIRE(use_the_c_interface() == INFUSE_OK);
  long failures = 0;
  for (bool has_failed = true; has_failed; ++failures) {
    const std::size_t before = live_bytes;
    allocations_until_failure = failures + 1;
    const infuse_status status = use_the_c_interface();
    has_failed = allocations_until_failure.exchange(0) == 0;
    const bool has_leaked = live_bytes != before;
    if (status != (has_failed ? INFUSE_NO_MEMORY : INFUSE_OK) || has_leaked)
      FAIL_CHECK("allocation " << failures << " gave " << status << ", " << infuse_message()
                               << (has_leaked ? ", and leaked" : ""));
  }
  CHECK(failures > 500);
}
