// Any bytes give the same entries or the same error, however they are cut into reads, and whether or not plain rows
// take their short cut. The first byte picks the options.
#include <cstdlib>

#include "io/reader.hpp"

namespace {

namespace io = infuse::io;

void describe(const io::Entry& entry, std::string& text) {
  text += fmt::format("\n{} {} ", entry.line, static_cast<int>(entry.kind));
  if (entry.fault) {
    text += entry.fault->what();
  } else if (entry.kind == io::Entry::Kind::group) {
    for (const io::Entry& change : entry.group) describe(change, text);
  } else if (entry.kind == io::Entry::Kind::push || entry.kind == io::Entry::Kind::add) {
    for (const infuse::Value value : entry.values) text += to_string(value);
    text += to_string(entry.id);
  }
}

void describe(const io::Rows& rows, std::string& text) {
  for (std::size_t row = 0; row < rows.ids.size(); ++row) {
    const std::span values = rows.values.subspan(row * rows.record->fields.size(), rows.record->fields.size());
    describe(io::Entry{.line = rows.first_line + row, .id = rows.ids[row], .values = {values.begin(), values.end()}},
             text);
  }
}

constexpr std::size_t whole = SIZE_MAX;

std::string read_all(std::string_view bytes, unsigned choices, std::size_t read_size) {
  static const auto rules = infuse::Rules::parse(
      "record R { at: time, s: text, x: real?, n: int?, b: bool? } context C of R keep 1s context M of R managed");
  io::ReadOptions options{.format = io::Format::INFUSE_FUZZED_FORMAT};
  if ((choices & 1) != 0) options.columns = {"at", "s", "x", "n", "b"};
  if ((choices & 2) != 0) options.decimal_mark = ',';
  if ((choices & 4) != 0) options.times.unit = std::chrono::nanoseconds{1};
  if ((choices & 8) != 0) options.times.format = "%a %e %b %y %I:%M:%S %p %z";
  const auto read = [&](std::span<char> buffer) {
    const std::size_t count = bytes.copy(buffer.data(), std::min(read_size, buffer.size()));
    bytes.remove_prefix(count);
    return count;
  };
  std::string text;
  try {
    const auto reader = io::open_reader({"f", read, [](const std::string&) {}}, rules, options);
    for (io::Entry entry; reader->next(entry);) {
      describe(entry, text);
      if (read_size == whole) describe(reader->next_rows(), text);
    }
  } catch (const io::InputError& error) {
    text += error.what();
  }
  return text;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view bytes{data + 1, size - 1};
  const auto choices = static_cast<unsigned char>(*data);
  if (read_all(bytes, choices, whole) != read_all(bytes, choices, 1 + choices / 16 + size / 32)) std::abort();
  return 0;
}
