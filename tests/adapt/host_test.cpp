// `verify` inside an application: its time, its memory, and the types that the first release gave it.
#include <bdd.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "adapt/machines.hpp"
#include "support/catch.hpp"

using namespace infuse::adapt;
using namespace std::chrono_literals;

TEST_CASE("every method stops at the limit on time, and its progress can end it") {
  for (const Method method : {Method::reachable, Method::running}) {
    CHECK_THROWS_WITH(verify(counter_machine(30), {.method = method, .max_time = 50ms}), says("time limit of 50ms"));
  }
  for (const Method method : all_methods) {
    CHECK_THROWS_AS(verify(machine_named("timeriffic"), {.method = method, .max_time = 0ms}), LimitError);
  }
  const auto cancel = [](std::string_view task) { throw std::runtime_error(std::string{task}); };
  CHECK_THROWS_WITH(verify(counter_machine(30), {.method = Method::reachable, .on_progress = cancel}),
                    "finding what can be reached");
  CHECK(verify(machine_named("timeriffic"), {.method = Method::local, .max_time = std::chrono::milliseconds::max()})
            .findings.empty());
}

namespace {

enum Ending : std::uint8_t { verified, out_of_memory, wrong };

/// Verifies with so much address space left, then with all of it, and then uses BuDDy as a host would.
Ending verify_within(const Machine& machine, std::size_t bytes, const std::vector<Finding>& expected) {
  mallopt(M_MMAP_THRESHOLD, 64 << 10);
  malloc_trim(0);
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages;
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  rlimit tight{pages * static_cast<std::size_t>(getpagesize()), limit.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  for (void* volatile spare = &tight; spare != nullptr;) spare = std::malloc(16 << 10);  // what earlier tests left free
  tight.rlim_cur += bytes;
  setrlimit(RLIMIT_AS, &tight);
  Ending ending = wrong;
  try {
    if (verify(machine, {Method::reachable}).findings == expected) ending = verified;
  } catch (const std::exception& error) {
    if (std::string_view{error.what()}.starts_with("memory ran out")) ending = out_of_memory;
  }
  bdd_error_hook(nullptr);
  if (bdd_init(1000, 1 << 28) == 0) return wrong;
  setrlimit(RLIMIT_AS, &limit);
  if (bdd_init(1000, 100) != 0) return wrong;
  bdd_gbc_hook(nullptr);
  bdd_gbc();
  bdd_done();
  return verify(machine_named("timeriffic"), {Method::local}).findings.empty() ? ending : wrong;
}

}  // namespace

TEST_CASE("a shortage of memory is an exception, wherever it strikes", "[no-sanitizer]") {
  const Machine machine = builder_of(random_machine::generate({20, 60, 20}, 2)).build();
  const std::vector<Finding> expected = verify(machine, {Method::reachable}).findings;
  std::size_t shortages = 0;
  for (std::size_t bytes = 0;; bytes += bytes / 8 + (64 << 10)) {
    const pid_t child = fork();
    if (child == 0) _exit(verify_within(machine, bytes, expected));
    int status = 0;
    waitpid(child, &status, 0);
    INFO(bytes << " bytes, status " << status);
    REQUIRE((WIFEXITED(status) && WEXITSTATUS(status) != wrong));
    if (WEXITSTATUS(status) == verified) break;
    ++shortages;
  }
  CHECK(shortages > 0);
}
