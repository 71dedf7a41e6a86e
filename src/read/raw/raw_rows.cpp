#include "read/raw/raw_rows.hpp"

#include <cassert>

#include "read/reader.hpp"

namespace infuse::io {

void read_raw_rows(const DataFile& file, const RawRowVisitor& visit, const std::function<void(double)>& on_progress) {
  assert(file.size);
  InputFile bytes{file, true};
  const auto size = static_cast<double>(std::max<std::uint64_t>(file.size.value_or(0), 1));
  double bytes_read = 0;
  const auto read = [&](std::span<char> buffer) {
    const std::size_t count = bytes.read(buffer).value();
    bytes_read += static_cast<double>(count);
    on_progress(std::min(bytes_read / size, 1.0));
    return count;
  };

  Lines lines{{.name = file.name, .read = read, .notify = [](const std::string&) {}, .reopen = bytes.second_readers()},
              file.reading.encoding};
  const ReadOptions::Format format = settle_format(lines, file.reading);
  if (is_table(format)) {
    read_raw_table(lines, file.reading, visit);
  } else {
    read_raw_json(lines, file.reading, format == ReadOptions::Format::influx, visit);
  }
}

}  // namespace infuse::io
