#include "read/csv/table_rows.hpp"

#include "read/text.hpp"

namespace infuse::io {

bool TableRows::next() {
  const std::optional<std::string_view> line = lines_.next();
  if (!line) return false;
  line_ = lines_.number();
  fault_ = lines_.fault();
  for (RowSplitter& splitter : splitters_) splitter.start(*line);
  if (std::ranges::any_of(splitters_, &RowSplitter::is_open)) read_rest(line->size());
  return true;
}

bool TableRows::is_blank() const { return std::ranges::all_of(cells(), is_empty); }

void TableRows::read_rest(std::size_t bytes) try {
  std::erase_if(splitters_, [](const RowSplitter& splitter) { return !splitter.is_open(); });
  while (std::ranges::all_of(splitters_, &RowSplitter::is_open)) {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) fail_in_quotes("the file ends inside it");
    bytes += line->size() + 1;
    if (bytes > max_line_bytes) fail_in_quotes(fmt::format("runs past the limit of {} MiB", max_line_bytes >> 20));
    if (fault_.empty()) fault_ = lines_.fault();
    for (RowSplitter& splitter : splitters_) splitter.resume(lines_.previous_end(), *line);
  }
  std::erase_if(splitters_, [](const RowSplitter& splitter) { return splitter.is_open(); });
} catch (const Stopped&) {
  fail_in_quotes("nothing after it was checked");
}

void TableRows::fail_in_quotes(std::string_view outcome) const {
  throw InputError(
      lines_.name(), line_,
      fmt::format("unclosed quote: a cell opens one here, and {}; --no-quotes reads quotes as text", outcome));
}

}  // namespace infuse::io
