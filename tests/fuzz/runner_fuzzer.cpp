// Any bytes are refused as a runner's state, or give a runner that can be saved and restored again. Random bytes never
// have the right checksum, so they are also tried as a body, in a frame that does.
#include <boost/endian/buffers.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <infuse/adapt.hpp>
#include <infuse/outcome.hpp>

namespace {

namespace adapt = infuse::adapt;

void go_on_from(const std::string& bytes) {
  static const adapt::Machine machine = adapt::Machine::parse(R"(
    machine M
    sensor S every 10s: n, open
    setting mode
    initially n == 20 and mode == "off"
    state A initial
    state B
    rule Go: A -> B when n < 19 do mode = "on"
    rule Back: B -> A when n > 21 or open do mode = "off")");
  std::optional<adapt::Runner> runner;
  try {
    runner = adapt::Runner::restore(machine, bytes);
  } catch (const infuse::SnapshotError&) {
    return;
  }
  if (adapt::Runner::restore(machine, runner->save()).state() != runner->state()) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string bytes{data, size};
  go_on_from(bytes);
  const std::string framed = "infuse runner\n\x01" + bytes;
  const boost::endian::little_uint64_buf_t checksum{XXH64(framed.data(), framed.size(), 0)};
  go_on_from(framed + std::string{reinterpret_cast<const char*>(checksum.data()), sizeof checksum});
  return 0;
}
