// Any bytes give the same entries or the same error, however they are cut into reads, and whether or not plain rows
// take their short cut. The first byte picks the options.
#include <cstdlib>
#include <sstream>

#include "read/reader.hpp"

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
    for (const io::BadRecord& value : entry.refused_values) text += value.what();
  }
}

void describe(const io::RowBlock& rows, std::string& text) {
  for (std::size_t row = 0; row < rows.rows; ++row) {
    io::Entry entry{.line = rows.first_line + row};
    if (rows.ids && !(*rows.ids)[row].empty()) entry.id = (*rows.ids)[row];
    for (const io::ParsedColumn& field : rows.fields) entry.values.push_back(field.at(row));
    describe(entry, text);
  }
}

constexpr std::size_t whole = SIZE_MAX;

infuse::ReadOptions options_for(unsigned choices) {
  using infuse::ReadOptions;
  ReadOptions options{.format = ReadOptions::Format::INFUSE_FUZZED_FORMAT};
  if ((choices & 1) != 0) options.columns = {"at", "s", "x", "n", "b"};
  if ((choices & 2) != 0) options.decimal_mark = ',';
  if ((choices & 4) != 0)
    options.time_unit = (choices & 8) != 0 ? ReadOptions::TimeUnit::excel : ReadOptions::TimeUnit::ns;
  if ((choices & 12) == 8) options.time_format = "%a %e %b %y %I:%M:%S %p %z";
  switch (choices / 16) {
    case 1:
      options.map = {{"at", "d+t"}, {"x", "p.x[1]"}, {"n", "/p/n"}};
      break;
    case 2:
      options.delimiter = ' ';
      break;
    case 3:
      options.time_zone = "Europe/Berlin";
      break;
    case 4:
      options.missing = {"-9999", "MM"};
      options.quotes = false;
      break;
    case 5:
      options.encoding = (choices & 2) != 0 ? "GB18030" : "UTF-16";
      break;
    case 7:
      options.format.reset();
      break;
    case 8:
      options.format = ReadOptions::Format::influx;
      break;
    case 9:
      options.format = ReadOptions::Format::json;
      options.records = (choices & 2) != 0 ? "a.*.b" : "a";
      break;
    case 10:
      options.map = {{"x", "x#2"}, {"s", "#1"}};
      options.missing = {"x=99", "s=-"};
      break;
    default:
      options.sort = choices / 16 == 6;
  }
  return options;
}

const infuse::Rules& rules() {
  static const auto rules = infuse::Rules::parse(
      R"(record R { at: time, s: text, x: real? from "x" or "p.y" missing [-1, "M"], n: int?, b: bool?, u: time? }
         context C of R keep last 1 per s context M of R managed)");
  return rules;
}

/// Sorting loses nothing.
std::size_t count_entries(std::string_view bytes, const infuse::ReadOptions& options) {
  std::istringstream in{std::string{bytes}};
  infuse::FileReader reader{rules(), in, "f", options};
  std::size_t count = 0;
  try {
    while (const auto part = reader.next()) {
      count += part->batch.size();
      for (const infuse::Refusal& refusal : part->refusals)
        count += refusal.reason == infuse::Refusal::Reason::bad_value ? 0 : 1;
    }
  } catch (const infuse::ReadError&) {
  }
  return count;
}

io::ReadBytes reader_of(std::string_view bytes, std::size_t read_size) {
  return [bytes, read_size](std::span<char> buffer) mutable {
    const std::size_t count = bytes.copy(buffer.data(), std::min(read_size, buffer.size()));
    bytes.remove_prefix(count);
    return count;
  };
}

std::string read_all(std::string_view bytes, const infuse::ReadOptions& options, std::size_t read_size) {
  std::string text;
  try {
    // A regular file looks ahead by a second reader, and any other input by what it keeps.
    io::Origin origin{"f", reader_of(bytes, read_size), [](const std::string&) {}};
    if (read_size == whole) origin.reopen = [bytes] { return reader_of(bytes, whole); };
    const auto reader = io::open_reader(origin, rules(), options);
    for (io::Entry entry; reader->next(entry);) {
      describe(entry, text);
      if (read_size == whole && options.time_zone.empty()) describe(reader->next_rows(), text);
    }
  } catch (const io::InputError& error) {
    text += error.what();
    // How much comes out before damage is seen depends on the cuts.
    if (text.find("cannot unpack") != std::string::npos) text.clear();
  }
  return text;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view bytes{data + 1, size - 1};
  const auto choices = static_cast<unsigned char>(*data);
  const infuse::ReadOptions options = options_for(choices);
  const std::string at_once = read_all(bytes, options, whole),
                    in_pieces = read_all(bytes, options, 1 + size % 16 + size / 32);
  if (at_once != in_pieces && !at_once.empty() && !in_pieces.empty()) {
    fmt::print(stderr, "At once:\n{}\nIn pieces:\n{}\n", at_once, in_pieces);
    std::abort();
  }
  if (options.sort && count_entries(bytes, options) != count_entries(bytes, options_for(choices % 16))) std::abort();
  return 0;
}
