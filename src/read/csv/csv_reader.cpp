// Turns a table's rows into records.
#include <algorithm>
#include <set>

#include "read/csv/labels.hpp"
#include "read/csv/plain_rows.hpp"
#include "read/csv/table_top.hpp"
#include "read/fields/time_columns.hpp"
#include "read/reader.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

class CsvReader final : public Reader {
 public:
  CsvReader(std::unique_ptr<Lines> own_lines, const Rules& rules, const ReadOptions& options)
      : Reader(std::move(own_lines)),
        options_(options),
        top_(options_, candidate_types(rules, options)),
        parsers_(
            options_, [this](const std::string& note) { lines().notify(reads_plain_ ? 0 : rows_.line(), note); },
            [this](const RecordParsers::IsWanted& is_wanted, const CellVisitor& visit) {
              show_cells(is_wanted, visit);
            }) {}

  RowBlock next_rows() override {
    if (!plain_) return {};
    reads_plain_ = true;
    return plain_->read(lines());
  }

  std::span<const Time> next_times() override {
    if (!plain_) return {};
    reads_plain_ = true;
    return plain_->read_times(lines());
  }

  void rebind(const Rules& rules) override {
    top_.rebind(candidate_types(rules, options_), lines().name());
    parsers_.forget_records();
    plain_.reset();

    // A reload may come from within a read that is waiting, so it makes do with the rows that were seen before.
    if (!first_row_.empty()) settle_layout([this] { return later_rows_; });
  }

  [[nodiscard]] Form form() const override {
    Form form = form_of_text();
    form.delimiter = rows_.row().delimiter();
    if (!top_.header()) return form;
    form.header = header().names;
    form.header_line = header().line;
    form.header_lines = header().lines;
    form.last_label_line = top_.last_line();
    return form;
  }

 private:
  [[nodiscard]] const Header& header() const { return *top_.header(); }
  [[nodiscard]] const ColumnLayout& layout() const { return header().layout; }

  bool read(Entry& entry) override {
    reads_plain_ = false;
    if (!top_.header() && !read_top()) return false;
    if (!find_record()) return false;
    entry.start(Entry::Kind::push, rows_.line(), rows_.lines_in_row());
    try {
      if (first_row_.empty()) take_first_row();
      check_shape();
      convert(entry);
    } catch (const BadRecord& fault) {
      entry.fault = fault;
    }
    entry.record = layout().record;
    return true;
  }

  bool read_top() {
    if (!top_.read(lines())) return false;
    rows_.split_by({header().splitter});
    if (header().splitter.delimiter() == ';') parsers_.decimal_mark().expect_commas();
    return true;
  }

  bool find_record() {
    while (rows_.next()) {
      if (!rows_.is_blank() && !top_.is_header_or_labels(rows_)) return true;
    }
    return false;
  }

  /// The first row of the right shape shows what the header alone cannot.
  void take_first_row() {
    if (RowJudge{options_}.has_row_name(rows_.row(), header())) {
      top_.add_row_names();
      lines().notify(rows_.line(),
                     "note: the rows have one cell more than the header, so the first is taken for R's row name");
    }
    check_shape();
    first_row_.assign(rows_.cells().begin(), rows_.cells().end());
    settle_layout([this] {
      later_rows_ = later_rows();
      return later_rows_;
    });
  }

  void settle_layout(const std::function<Sample()>& sample) {
    const std::vector<std::string_view> names(header().names.begin(), header().names.end());
    const std::vector<std::string_view> first_row(first_row_.begin(), first_row_.end());
    std::vector<std::string> notes = inspect_time_columns(top_.header()->layout, names, first_row, sample, options_);
    if (!layout().fault.empty()) throw InputError(lines().name(), header().line, "no usable header: " + layout().fault);
    for (std::size_t field = 0; field < layout().columns.size(); ++field) {
      if (layout().columns[field] != ColumnLayout::absent) continue;
      notes.push_back(fmt::format("note: no column for the optional field '{}', so it is always missing",
                                  layout().record->fields[field].name));
    }
    for (const std::string& note : notes) {
      if (told_.insert(note).second) lines().notify(header().line, note);
    }

    const RowSplitter& row = rows_.row();
    if (!row.is_padded() && row.delimiter() != ' ' && layout().joined.empty() && !names.empty() &&
        names.size() < RowSplitter::max_cells)
      plain_.emplace(row.delimiter(), options_.quotes, header().names, layout(), parsers_.of(*layout().record),
                     parsers_.decimal_mark());
  }

  /// Calls `visit` with the cells of each later row that has the right shape, while it returns true.
  void for_later_rows(Lines::Reach reach, const auto& visit) const {
    try {
      const std::unique_ptr<Lines> preview = lines().preview(reach);
      TableRows later{*preview, {header().splitter}};
      while (later.next()) {
        if (has_cell_for_each_column(later.cells(), header()) && !visit(later.cells())) return;
      }
    } catch (const EndOfPreview&) {
    } catch (const Stopped&) {
    } catch (const InputError&) {
      // The reading itself meets that, once it has taken the rows before it.
    }
  }

  [[nodiscard]] Sample later_rows() const {
    Sample rows;
    for_later_rows(Lines::Reach::at_hand, [&rows](std::span<const std::string_view> cells) {
      rows.emplace_back(cells.begin(), cells.end());
      return rows.size() < sample_rows;
    });
    return rows;
  }

  void show_cells(const RecordParsers::IsWanted& is_wanted, const CellVisitor& visit) {
    // No user sees this fault. It makes PlainRows stop before this row, which is then read again by the careful path.
    if (reads_plain_) throw BadRecord("it needs a look ahead");
    std::vector<std::vector<std::size_t>> wanted;
    for (std::size_t field = 0; field < layout().columns.size(); ++field) {
      if (layout().columns[field] != ColumnLayout::absent &&
          is_wanted(*layout().record, layout().record->fields[field]))
        wanted.push_back(layout().columns_of(field));
    }
    std::vector<std::string_view> parts;
    std::string room;
    const auto show_row = [&](std::span<const std::string_view> cells) {
      return std::ranges::all_of(wanted, [&](const std::vector<std::size_t>& columns) {
        return visit(join_cells(cells_at(cells, columns, parts), room));
      });
    };
    if (show_row(rows_.cells())) for_later_rows(Lines::Reach::all, show_row);
  }

  static std::span<const std::string_view> cells_at(std::span<const std::string_view> cells,
                                                    const std::vector<std::size_t>& columns,
                                                    std::vector<std::string_view>& parts) {
    parts.clear();
    for (const std::size_t column : columns) parts.push_back(column < cells.size() ? cells[column] : "");
    return parts;
  }

  /// A cell too few or too many may have shifted the others, so the row cannot be trusted.
  void check_shape() const {
    if (!rows_.fault().empty()) throw BadRecord(rows_.fault());
    const std::span<const std::string_view> cells = rows_.cells();
    if (has_cell_for_each_column(cells, header()) && !rows_.row().is_malformed()) return;
    std::string fault = rows_.row().is_malformed() ? "text follows a closing quote; --no-quotes reads quotes as text"
                                                   : fmt::format("the row has {} cells, but there are {} columns",
                                                                 cells.size(), header().names.size());
    if (cells.size() > RowSplitter::max_cells)
      fault = fmt::format("the row has more than the limit of {} cells", RowSplitter::max_cells);
    if (rows_.lines_in_row() > 1)
      fault += fmt::format("; it runs to line {}, perhaps from an unclosed quote", lines().number());
    throw BadRecord(fault);
  }

  void convert(Entry& entry) {
    const std::span<const std::string_view> cells = rows_.cells();
    const ColumnLayout& own = layout();
    const std::span<CellParser* const> parsers = parsers_.of(*own.record);
    if (own.id_column < cells.size() && !cells[own.id_column].empty()) entry.id = cells[own.id_column];
    joined_.resize(parsers.size());
    entry.read_values(*own.record, [&](std::size_t field) {
      if (const auto columns = own.joined.find(field); columns != own.joined.end())
        return parsers[field]->parse_joined(cells_at(cells, columns->second, parts_), joined_[field]);
      return own.columns[field] < cells.size() ? parsers[field]->parse(cells[own.columns[field]]) : Value{};
    });
  }

  ReadOptions options_;
  TableTop top_;
  RecordParsers parsers_;
  TableRows rows_{lines(), {RowSplitter{','}}};
  std::optional<PlainRows> plain_;
  bool reads_plain_ = false;

  std::vector<std::string> first_row_;
  Sample later_rows_;
  std::set<std::string> told_;

  std::vector<std::string> joined_;  // It is indexed by field.
  std::vector<std::string_view> parts_;
};

}  // namespace

std::unique_ptr<Reader> open_csv(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options) {
  return std::make_unique<CsvReader>(std::move(lines), rules, options);
}

}  // namespace infuse::io
