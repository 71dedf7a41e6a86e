// A program of its own, because it counts every allocation.
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "support/rules.hpp"

namespace {

std::atomic<std::size_t> live_bytes = 0;

}  // namespace

// Defined here for a sanitizer's sake too, which would otherwise pair its own forms with these.
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  void* block = std::malloc(size);
  live_bytes += malloc_usable_size(block);
  return block;
}

void* operator new(std::size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc{};
}

void operator delete(void* block) noexcept {
  live_bytes -= malloc_usable_size(block);
  std::free(block);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
  void* block = std::aligned_alloc(static_cast<std::size_t>(alignment), size);
  live_bytes += malloc_usable_size(block);
  return block;
}

void operator delete(void* block, std::align_val_t) noexcept { operator delete(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { operator delete(block); }
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

TEST_CASE("after a long stream of ever-new text keys, live memory is back where it was") {
  const infuse::Engine engine = GENERATE(infuse::Engine::automatic, infuse::Engine::infuse);
  infuse::Checker checker = checker_for(R"(
    record R { at: time, key: text, n: int }
    context Window of R keep 20s
    context Latest of R keep last 1 per key keep 30s
    context Evicting of R keep last 3 keep 365d
    context Listed of R managed
    constraint same: forall a in Window, b in Latest: a.key == b.key implies a.n < b.n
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
