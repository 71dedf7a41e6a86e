// Finds a table's delimiter and header from the shape of its first rows alone.
#include <map>
#include <set>

#include "read/csv/header.hpp"
#include "read/raw/raw_rows.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

struct Row {
  std::uint64_t line;
  std::vector<std::string> cells;
};

/// A number or a time starts like this, and a name hardly ever does.
bool looks_like_value(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.");
  return first != std::string_view::npos && is_digit(cell[first]);
}

/// The first rows, as one delimiter splits them.
class TableStart {
 public:
  TableStart(const std::vector<std::string>& lines, std::uint64_t first_line, RowSplitter splitter)
      : splitter_(std::move(splitter)) {
    std::map<std::size_t, std::size_t> rows_by_width;
    for (std::size_t place = 0; place < lines.size(); ++place) {
      if (is_empty(lines[place])) continue;
      splitter_.start(lines[place]);
      const std::uint64_t line = first_line + place;
      while (splitter_.is_open() && place + 1 < lines.size()) splitter_.resume("\n", lines[++place]);
      if (splitter_.is_open()) break;
      Row& row = rows_.emplace_back(Row{line, {}});
      for (const std::string_view cell : splitter_.cells()) row.cells.emplace_back(trimmed(cell));
      if (row.cells.size() > 1) ++rows_by_width[row.cells.size()];
    }
    for (const auto& [width, rows] : rows_by_width) {
      if (rows >= even_rows_) std::tie(width_, even_rows_) = std::pair{width, rows};
    }
    find_first_record();
  }

  [[nodiscard]] const RowSplitter& splitter() const { return splitter_; }

  /// Most rows have so many cells.
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t even_rows() const { return even_rows_; }
  [[nodiscard]] std::uint64_t first_record_line() const {
    return first_record_ < rows_.size() ? rows_[first_record_].line : UINT64_MAX;
  }

  /// Of the rows above the records, it is the first with the most different words. It is empty if there is none.
  [[nodiscard]] std::vector<std::string> header() const {
    const auto rank = [this](const Row& row) {
      std::set<std::string_view> words;
      for (const std::string& cell : row.cells) {
        if (!cell.empty() && !looks_like_value(cell)) words.insert(cell);
      }
      const bool fits = row.cells.size() == width_ || row.cells.size() + 1 == width_;
      return fits ? words.size() : 0;
    };
    const std::span above{rows_.data(), first_record_};
    const auto best = std::ranges::max_element(above, {}, rank);
    if (best == above.end() || rank(*best) == 0) return {};

    // The rows may end in a delimiter that the header lacks, or start with R's row name.
    std::vector<std::string> names = best->cells;
    const bool ends_in_delimiter = first_record_ < rows_.size() && rows_[first_record_].cells.back().empty();
    if (names.size() < width_) names.insert(ends_in_delimiter ? names.end() : names.begin(), "");
    return names;
  }

 private:
  /// It is the first even row that has values in the first and in most of the columns that usually have them.
  void find_first_record() {
    std::vector<std::size_t> values(width_);
    for (const Row& row : rows_) {
      for (std::size_t column = 0; row.cells.size() == width_ && column < width_; ++column)
        values[column] += looks_like_value(row.cells[column]) ? 1 : 0;
    }
    std::vector<std::size_t> value_columns;
    for (std::size_t column = 0; column < width_; ++column) {
      if (values[column] > 0 && 3 * values[column] >= even_rows_) value_columns.push_back(column);
    }

    const auto is_record = [&](const Row& row) {
      if (row.cells.size() != width_ || row.cells.front().starts_with('#')) return false;
      const auto has_value = [&row](std::size_t column) { return looks_like_value(row.cells[column]); };
      const auto is_word = [&](std::size_t column) { return !has_value(column) && !row.cells[column].empty(); };
      return has_value(value_columns.front()) &&
             2 * std::ranges::count_if(value_columns, is_word) <= std::ssize(value_columns);
    };
    first_record_ = value_columns.empty()
                        ? std::min<std::size_t>(1, rows_.size())
                        : static_cast<std::size_t>(std::ranges::find_if(rows_, is_record) - rows_.begin());
  }

  RowSplitter splitter_;
  std::vector<Row> rows_;
  std::size_t width_ = 1;
  std::size_t even_rows_ = 0;
  std::size_t first_record_ = 0;
};

TableStart start_of_table(const Lines& lines, const ReadOptions& options) {
  constexpr std::size_t enough_lines = 2000;
  constexpr std::size_t enough_bytes = 1 << 20;
  std::vector<std::string> first_lines;
  try {
    const std::unique_ptr<Lines> preview = lines.preview(Lines::Reach::waiting);
    for (std::size_t bytes = 0; first_lines.size() < enough_lines && bytes < enough_bytes;) {
      const std::optional<std::string_view> line = preview->next();
      if (!line) break;
      bytes += first_lines.emplace_back(*line).size();
    }
  } catch (const EndOfPreview&) {
    // The lines so far must do.
  }

  // A comma may also be a decimal mark, so any later delimiter that does as well is preferred.
  std::optional<TableStart> best;
  for (RowSplitter& splitter : candidate_splitters(options)) {
    TableStart start{first_lines, lines.number() + 1, std::move(splitter)};
    if (!best || (start.even_rows() > 0 && start.even_rows() >= best->even_rows())) best = std::move(start);
  }
  return std::move(best).value();
}

}  // namespace

void read_raw_table(Lines& lines, const ReadOptions& options, const RawRowVisitor& visit) {
  if (lines.peek(1).empty()) return;
  const TableStart start = start_of_table(lines, options);
  const std::vector<std::string> names = options.columns.empty() ? start.header() : options.columns;
  if (names.empty()) throw InputError(lines.name(), 0, "it seems to have no header; name its columns with --columns");

  // The readers skip a column that --columns leaves unnamed.
  const std::vector<std::string_view> all_names(names.begin(), names.end());
  std::map<std::size_t, std::string> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (options.columns.empty() || !names[column].empty()) columns[column] = name_for_map(all_names, column);
  }

  std::vector<RawCell> cells;
  for (TableRows rows{lines, {start.splitter()}}; rows.next();) {
    const bool is_sound = rows.fault().empty() && rows.cells().size() == std::max(start.width(), names.size());
    if (!is_sound || rows.line() < start.first_record_line() || rows.is_blank() ||
        std::ranges::equal(rows.cells(), names, {}, trimmed))
      continue;
    cells.clear();
    for (const auto& [column, name] : columns) cells.push_back({name, trimmed(rows.cells()[column])});
    visit(cells);
  }
}

}  // namespace infuse::io
