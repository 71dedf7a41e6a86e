// Any text is refused with diagnostics, or gives a machine that can be verified and started.
#include <infuse/adapt.hpp>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  using namespace std::chrono_literals;
  namespace adapt = infuse::adapt;
  const adapt::Machine machine = adapt::Machine::parse({data, size});
  const adapt::Verdict verdict =
      adapt::verify(machine, {.hazards = size % 2 == 0, .max_nodes = 20'000, .max_time = 500ms});
  for (const adapt::Finding& finding : verdict.findings) {
    if (to_json(finding).empty() || to_text(machine, finding).empty()) std::abort();
  }
  const adapt::Runner runner{machine, verdict.findings};
  if (runner.save().empty()) std::abort();
  return 0;
} catch (const infuse::LoadError&) {
  return 0;
} catch (const infuse::adapt::LimitError&) {
  return 0;
} catch (const std::invalid_argument&) {
  // Not every sound machine can be run.
  return 0;
}
