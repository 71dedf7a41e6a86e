// Any bytes are refused by name, or give a checker that can be saved, reloaded and drained. Random bytes never have the
// right checksum, so they are also tried as a body, in a frame that does.
#include <boost/endian/buffers.hpp>
#include <sstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <infuse/infuse.hpp>

namespace {

std::string word(std::uint64_t number) {
  return {reinterpret_cast<const char*>(boost::endian::little_uint64_buf_t{number}.data()), sizeof number};
}

void go_on_from(const std::string& bytes) {
  std::stringstream stream{bytes};
  std::optional<infuse::Checker> checker;
  try {
    checker = infuse::Checker::restore(stream, {.threads = 1, .all_verdicts = bytes.size() % 2 == 0}).checker;
  } catch (const infuse::SnapshotError&) {
    return;
  } catch (const infuse::UsageError&) {  // an extern predicate, or steps that do not suit the rules
    return;
  }
  std::stringstream again, text;
  checker->save(again);
  checker = infuse::Checker::restore(again, {.engine = infuse::Engine::pcc}).checker;
  text << checker->reload(checker->rules()) << infuse::Value{checker->next_due()};
  for (const infuse::Alarm& alarm : checker->alarms()) text << alarm;
  text << checker->drain() << checker->stats();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string bytes{data, size};
  go_on_from(bytes);
  go_on_from("infuse snapshot\n" + word(3) + word(size) + bytes + word(XXH64(data, size, 3)));
  return 0;
}
