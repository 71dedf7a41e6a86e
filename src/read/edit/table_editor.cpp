#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "read/block/vector_kernels.hpp"
#include "read/csv/row_splitter.hpp"
#include "read/edit/row_editor.hpp"
#include "read/fields/time_columns.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

class TableEditor final : public RowEditor {
 public:
  TableEditor(const Form& form, std::vector<std::string> fields, ReadOptions options)
      : header_(form.header),
        fields_(std::move(fields)),
        options_(std::move(options)),
        splitter_(form.delimiter, options_.quotes) {}

  std::string emptied(std::string_view row, const RecordInfo& record, std::size_t field) override {
    std::vector<std::size_t> columns = layout_of(record, row).columns_of(field);
    std::ranges::sort(columns, std::greater{});

    std::string edited{row};
    const std::vector<RowSplitter::Span> spans = splitter_.spans_of(row);
    for (const std::size_t column : columns) {
      if (column >= spans.size()) continue;
      // An empty cell would vanish among blanks, and alone it would be a blank line.
      const bool needs_a_word = splitter_.delimiter() == ' ' || spans.size() == 1;
      edited.replace(spans[column].begin, spans[column].end - spans[column].begin, needs_a_word ? "NA" : "");
    }
    return edited;
  }

  void use_flags(std::span<const FlagCells> flags) override {
    flag_cells_.clear();
    for (std::size_t place = 0; place < fields_.size(); ++place) {
      const bool is_in_place = place < flags.size() && flags[place].field == fields_[place];
      const auto own = is_in_place ? flags.begin() + static_cast<std::ptrdiff_t>(place)
                                   : std::ranges::find(flags, fields_[place], &FlagCells::field);
      flag_cells_ += splitter_.delimiter();
      flag_cells_ += static_cast<char>('0' + static_cast<int>(own == flags.end() ? Flag::not_evaluated : own->flag));
      append_cell(own == flags.end() ? "" : own->tests, flag_cells_);
    }
  }

  void append_flagged(std::string_view row, std::string& to) override {
    if (splitter_.delimiter() != ' ' && count_plain_cells(row, splitter_.delimiter()) == header_.size()) {
      to.append(row).append(flag_cells_);
    } else {
      const auto [cells, surplus] = fitted(row);
      to.append(cells).append(flag_cells_).append(surplus);
    }
  }

  std::string flagged_header(std::string_view header) override {
    std::string edited{header};
    for (const std::string& field : fields_) {
      if (std::ranges::count(header_, field + "_flag") > 0)
        throw ReadError(syntax::printable(
            fmt::format("the input already has a column '{}_flag'; remove or rename it first", field)));
      append_cell(field + "_flag", edited);
      append_cell(field + "_tests", edited);
    }
    return edited;
  }

 private:
  const ColumnLayout& layout_of(const RecordInfo& record, std::string_view row) {
    const auto [known, is_new] = layouts_.try_emplace(&record);
    if (is_new) {
      const std::vector<std::string_view> names(header_.begin(), header_.end());
      known->second = match_columns(record, names, options_, true);

      // A time may have taken a second column, which only its cells show.
      splitter_.start(row);
      if (splitter_.cells().size() >= names.size())
        inspect_time_columns(
            known->second, names, splitter_.cells(), [] { return Sample{}; }, options_);
    }
    return known->second;
  }

  struct FittedRow {
    std::string cells;
    std::string_view surplus = {};  ///< It starts with a delimiter.
  };

  /// The flags must stand under their names. So a short row gets empty cells, and a long one has its last cells after
  /// them.
  FittedRow fitted(std::string_view row) {
    const std::vector<RowSplitter::Span> spans = splitter_.spans_of(row);
    if (spans.size() > header_.size() && !header_.empty()) {
      const std::size_t end = spans[header_.size() - 1].end;
      const bool is_blank_after =
          row.find_first_not_of(std::string{splitter_.delimiter()} + " \t", end) == std::string_view::npos;
      return {std::string{row.substr(0, end)}, is_blank_after ? "" : row.substr(end)};
    }

    std::string edited{row};
    for (std::size_t cells = spans.size(); cells < header_.size(); ++cells) append_cell("", edited);
    return {edited};
  }

  void append_cell(std::string_view text, std::string& row) const {
    const char delimiter = splitter_.delimiter();
    row += delimiter;
    const bool is_plain = text.find_first_of(std::string{delimiter} + "\"\r\n") == std::string_view::npos;
    if (is_plain && (!text.empty() || delimiter != ' ')) {
      row += text;
      return;
    }

    row += '"';
    for (const char c : text) row.append(c == '"' ? 2 : 1, c);
    row += '"';
  }

  std::vector<std::string> header_;
  std::vector<std::string> fields_;
  ReadOptions options_;
  RowSplitter splitter_;
  std::string flag_cells_;  // Each has its delimiter before it.
  std::map<const RecordInfo*, ColumnLayout> layouts_;
};

}  // namespace

std::unique_ptr<RowEditor> make_table_editor(const Form& form, std::vector<std::string> fields,
                                             const ReadOptions& options) {
  return std::make_unique<TableEditor>(form, std::move(fields), options);
}

}  // namespace infuse::io
