// Tables. The header is the first row that, under some delimiter, names every field that must be there. That one rule
// finds the delimiter, passes over a title, and tells the record type, all without reading ahead.
#include <algorithm>

#include "io/cells.hpp"
#include "io/columns.hpp"
#include "io/plain_rows.hpp"
#include "io/row_splitter.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t max_rows_above_header = 50;

bool is_empty(std::string_view cell) { return trimmed(cell).empty(); }

class CsvReader final : public Reader {
 public:
  CsvReader(Lines lines, const Rules& rules, const ReadOptions& options)
      : lines_(std::move(lines)),
        options_(options),
        types_(candidate_types(rules, options)),
        parser_(options.times, options.decimal_mark) {
    for (const char delimiter : std::string_view{options.format == Format::tsv ? "\t" : ",;\t|"})
      splitters_.emplace_back(delimiter);
  }

  bool next(Entry& entry) override {
    if (!layout_.record && !(options_.columns.empty() ? find_header() : take_given_columns())) return false;
    while (read_row()) {
      const std::span<const std::string_view> cells = row().cells();
      if (std::ranges::all_of(cells, is_empty) || std::ranges::equal(cells, header_))
        continue;  // logs repeat their header
      entry.kind = Entry::Kind::push;
      entry.line = row_line_;
      entry.lines = lines_in_row();
      entry.record = layout_.record;
      entry.fault.reset();
      try {
        check_shape(cells);
        convert(cells, entry);
      } catch (const BadRecord& fault) {
        entry.fault = fault;
      }
      return true;
    }
    return false;
  }

  Rows next_rows() override { return plain_ ? plain_->read(lines_, parser_) : Rows{}; }

  void rebind(const Rules& rules, const ReadOptions& options) override {
    options_ = options;
    types_ = candidate_types(rules, options);
    if (!layout_.record) return;
    const auto type = std::ranges::find(types_, layout_.record->name, &RecordInfo::name);
    if (type == types_.end())
      throw InputError(lines_.name(), 0,
                       fmt::format("it holds {}, which these rules do not take", layout_.record->name));
    Layout layout =
        match_columns(**type, std::vector<std::string_view>(header_.begin(), header_.end()), options_, true);
    if (!layout.fault.empty())
      throw InputError(lines_.name(), header_line_, "its header does not fit these rules: " + layout.fault);
    layout_ = std::move(layout);
    if (plain_) plain_.emplace(row().delimiter(), header_, layout_);
    note_absent_columns();
  }

  [[nodiscard]] Form form() const override {
    return {lines_.encoding(), lines_.has_byte_order_mark(), splitters_.front().delimiter(), header_, header_line_,
            header_lines_};
  }

 private:
  [[nodiscard]] std::uint64_t lines_in_row() const { return lines_.number() - row_line_ + 1; }
  RowSplitter& row() { return splitters_.front(); }

  /// Into every splitter that is still in the running.
  bool read_row() {
    std::optional<std::string_view> line = lines_.next();
    if (!line) return false;
    row_line_ = lines_.number();
    for (RowSplitter& splitter : splitters_) splitter.start(*line);
    if (std::ranges::any_of(splitters_, &RowSplitter::is_open)) read_rest_of_row(line->size());
    return true;
  }

  void read_rest_of_row(std::size_t bytes) {
    std::erase_if(splitters_, [](const RowSplitter& splitter) { return !splitter.is_open(); });
    while (std::ranges::all_of(splitters_, &RowSplitter::is_open)) {
      const std::optional<std::string_view> line = next_quoted_line();
      if (!line)
        throw InputError(lines_.name(), row_line_,
                         "unclosed quote: a cell opens one here, and the file ends inside it");
      bytes += line->size() + 1;
      if (bytes > max_line_bytes) {
        throw InputError(lines_.name(), row_line_,
                         fmt::format("unclosed quote: a cell opens one here, and runs past the limit of {} MiB",
                                     max_line_bytes >> 20));
      }
      for (RowSplitter& splitter : splitters_) splitter.resume(lines_.previous_end(), *line);
    }
    std::erase_if(splitters_, [](const RowSplitter& splitter) { return splitter.is_open(); });
  }

  std::optional<std::string_view> next_quoted_line() {
    try {
      return lines_.next();
    } catch (const Stopped&) {
      throw InputError(lines_.name(), row_line_,
                       "unclosed quote: a cell opens one here, and nothing after it was checked");
    }
  }

  bool find_header() {
    const std::vector<RowSplitter> all = splitters_;
    Layout nearest;
    std::uint64_t nearest_line = 0;
    for (std::size_t rows = 0; rows <= max_rows_above_header && read_row(); splitters_ = all) {
      if (std::ranges::all_of(row().cells(), is_empty)) continue;
      ++rows;
      Layout best;
      const RowSplitter* splitter = nullptr;
      for (const RowSplitter& candidate : splitters_) {
        if (Layout layout = best_layout(candidate.cells()); !splitter || is_better(layout, best)) {
          best = std::move(layout);
          splitter = &candidate;
        }
      }
      std::tie(header_line_, header_lines_) = std::pair{row_line_, lines_in_row()};
      if (best.fault.empty()) return adopt(std::move(best), *splitter, splitter->cells());
      if (nearest_line == 0 || best.matched > nearest.matched)
        std::tie(nearest, nearest_line) = std::tie(best, row_line_);
    }
    if (nearest_line == 0) return false;
    const std::string hint = nearest.matched == 0 ? "; if the file has no header, name its columns with --columns" : "";
    throw InputError(lines_.name(), nearest_line, fmt::format("no usable header: {}{}", nearest.fault, hint));
  }

  /// The delimiter is the one that gives a row as many cells as there are names.
  bool take_given_columns() {
    const std::vector<std::string_view> names(options_.columns.begin(), options_.columns.end());
    Layout layout = best_layout(names);
    if (!layout.fault.empty()) throw InputError(lines_.name(), 0, "with these --columns, " + layout.fault);
    std::optional<std::string_view> line;
    while ((line = lines_.next()) && is_empty(*line)) {
    }
    if (!line) return false;
    lines_.put_back();
    for (RowSplitter& splitter : splitters_) splitter.start(*line);
    const auto misfit = [&](const RowSplitter& splitter) {
      const auto excess = std::ssize(splitter.cells()) - std::ssize(names);
      return std::pair{excess < 0, std::abs(excess)};
    };
    return adopt(std::move(layout), *std::ranges::min_element(splitters_, {}, misfit), names);
  }

  /// Blanks around a header's name are never meant, so they show a padded file. With no header, it takes more.
  [[nodiscard]] bool is_padded(std::span<const std::string_view> first_row) const {
    const auto padded = [](std::string_view cell) { return cell != trimmed(cell); };
    if (options_.columns.empty()) return std::ranges::any_of(first_row, padded);
    return first_row.size() > 1 && std::ranges::all_of(first_row.subspan(1), padded);
  }

  static bool is_better(const Layout& a, const Layout& b) {
    return std::pair{a.fault.empty(), a.matched} > std::pair{b.fault.empty(), b.matched};
  }

  [[nodiscard]] Layout best_layout(std::span<const std::string_view> names) const {
    if (types_.empty())
      throw InputError(lines_.name(), 0, "no record type feeds a context; fill a managed one with --load CONTEXT=FILE");
    std::vector<Layout> layouts;
    for (const RecordInfo* type : types_) {
      Layout& layout = layouts.emplace_back(match_columns(*type, names, options_, true));
      if (layout.matched == 0 && layout.fault.empty() && !type->fields.empty())
        layout.fault = "no column is named after a field of " + type->name;
    }
    std::ranges::stable_sort(layouts, is_better);
    if (layouts.size() > 1 && layouts[1].fault.empty()) {
      throw InputError(lines_.name(), row_line_,
                       fmt::format("these columns fit both {} and {}; choose with --record, or as TYPE=FILE",
                                   layouts[0].record->name, layouts[1].record->name));
    }
    return layouts.front();
  }

  bool adopt(Layout layout, const RowSplitter& splitter, std::span<const std::string_view> names) {
    layout_ = std::move(layout);
    header_.assign(names.begin(), names.end());
    named_columns_ =
        static_cast<std::size_t>(std::find_if_not(names.rbegin(), names.rend(), is_empty).base() - names.begin());
    RowSplitter chosen{splitter.delimiter()};
    if (is_padded(splitter.cells())) chosen.expect_padding();
    if (chosen.delimiter() == ';') parser_.expect_decimal_commas();
    if (!chosen.is_padded() && !names.empty() && names.size() < RowSplitter::max_cells)
      plain_.emplace(chosen.delimiter(), header_, layout_);
    splitters_ = {chosen};
    note_absent_columns();
    return true;
  }

  void note_absent_columns() const {
    for (std::size_t field = 0; field < layout_.columns.size(); ++field) {
      if (layout_.columns[field] != Layout::absent) continue;
      lines_.notify(fmt::format("note: no column for the optional field '{}', so it is always missing",
                                layout_.record->fields[field].name));
    }
  }

  /// A cell too few or too many may have shifted the others, so the row cannot be trusted.
  void check_shape(std::span<const std::string_view> cells) {
    const bool fits = cells.size() >= named_columns_ && cells.size() <= RowSplitter::max_cells &&
                      std::ranges::all_of(cells.subspan(std::min(header_.size(), cells.size())), is_empty);
    if (fits && !row().is_malformed()) return;
    std::string fault = row().is_malformed() ? "text follows a closing quote"
                                             : fmt::format("the row has {} cells, but there are {} columns",
                                                           cells.size(), header_.size());
    if (cells.size() > RowSplitter::max_cells)
      fault = fmt::format("the row has more than the limit of {} cells", RowSplitter::max_cells);
    if (lines_.number() != row_line_)
      fault += fmt::format("; it runs to line {}, perhaps from an unclosed quote", lines_.number());
    throw BadRecord("shape", fault);
  }

  void convert(std::span<const std::string_view> cells, Entry& entry) {
    entry.values.resize(layout_.columns.size());
    const FieldInfo* field = layout_.record->fields.data();
    for (Value* value = entry.values.data(); const std::size_t column : layout_.columns) {
      *value++ = column < cells.size() ? parser_.parse(cells[column], *field) : Value{};
      ++field;
    }
    const bool has_id = layout_.id_column < cells.size() && !cells[layout_.id_column].empty();
    entry.id = has_id ? Value{cells[layout_.id_column]} : Value{};
  }

  Lines lines_;
  ReadOptions options_;
  std::vector<const RecordInfo*> types_;
  CellParser parser_;
  std::vector<RowSplitter> splitters_;  // one for each delimiter, until the header settles it
  Layout layout_;
  std::optional<PlainRows> plain_;
  std::vector<std::string> header_;
  std::uint64_t header_line_ = 0;
  std::uint64_t header_lines_ = 0;
  std::size_t named_columns_ = 0;
  std::uint64_t row_line_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_csv(Lines lines, const Rules& rules, const ReadOptions& options) {
  return std::make_unique<CsvReader>(std::move(lines), rules, options);
}

}  // namespace infuse::io
