#include "read/csv/table_top.hpp"

#include "read/csv/labels.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t max_rows_of_labels = 5;

void skip_to(Lines& lines, std::uint64_t line) {
  while (lines.number() + 1 < line && lines.next()) {
  }
}

/// Files that were joined keep their byte order marks.
bool row_is(const TableRows& rows, const std::vector<std::string>& names) {
  const auto unmarked = [](std::string_view cell) {
    return cell.substr(cell.starts_with(syntax::byte_order_mark) ? syntax::byte_order_mark.size() : 0);
  };
  return std::ranges::equal(rows.cells(), names, {}, unmarked);
}

}  // namespace

bool TableTop::read(Lines& lines) {
  if (lines.peek(1).empty()) return false;
  header_ = find_header(lines, types_, options_);
  if (!header_) return false;
  const std::uint64_t next_line = header_->next_line;
  const bool was_given = header_->lines == 0;
  if (was_given && next_line > lines.number() + 1)
    lines.notify(lines.number() + 1, fmt::format("note: the rows above line {} are taken for titles", next_line));
  last_line_ = was_given ? 0 : next_line - 1;
  try {
    find_labels(lines);
  } catch (const EndOfPreview&) {
  } catch (const InputError&) {
    // The reading itself meets that, once it has taken the records before it.
  }
  const std::uint64_t first_record = was_given ? 0 : first_record_above(lines);
  if (first_record > 0)
    lines.notify(first_record,
                 fmt::format("note: the header is on line {}, and the rows above it are records too", header_->line));
  skip_to(lines, first_record > 0 ? first_record : std::max(next_line, last_line_ + 1));
  return true;
}

void TableTop::find_labels(const Lines& lines) {
  const std::unique_ptr<Lines> preview = lines.preview(Lines::Reach::waiting);
  skip_to(*preview, header_->next_line);
  TableRows rows{*preview, {header_->splitter}};
  while (rows.next()) {
    if (rows.is_blank() || is_header_or_labels(rows)) continue;
    const bool is_text = !rows.row().is_malformed() && rows.fault().empty();
    if (!is_text || (!takes_better_header(rows) && !takes_as_labels(rows, lines))) break;
    last_line_ = preview->number();
  }
  next_label_ = SIZE_MAX;
}

/// A title such as `Time,UTC` can name every field that must be there.
bool TableTop::takes_better_header(const TableRows& rows) {
  if (!options_.columns.empty()) return false;
  ColumnLayout layout = match_columns(*header_->layout.record, rows.cells(), options_, true);
  if (!layout.fault.empty() || layout.matched <= header_->layout.matched) return false;
  header_->layout = std::move(layout);
  header_->names.assign(rows.cells().begin(), rows.cells().end());
  header_->line = rows.line();
  header_->lines = rows.lines_in_row();
  header_->is_quoted = rows.row().starts_with_quote();
  labels_.clear();
  return true;
}

bool TableTop::takes_as_labels(const TableRows& rows, const Lines& lines) {
  const bool follows_labels = !labels_.empty() || !written_header_.empty();
  if (labels_.size() == max_rows_of_labels || (!labels_.empty() && row_is(rows, labels_.back())) ||
      !RowJudge{options_}.is_labels(rows.cells(), *header_, follows_labels))
    return false;
  if (header_->lines > 0) {
    lines.notify(rows.line(), "note: this row is taken for units or labels, and is no record");
    labels_.emplace_back(rows.cells().begin(), rows.cells().end());
  } else {
    lines.notify(rows.line(), "note: this row is taken for a header, which --columns replaces");
    written_header_.assign(rows.cells().begin(), rows.cells().end());
    header_->line = rows.line();
    header_->lines = rows.lines_in_row();
  }
  next_label_ = SIZE_MAX;
  return true;
}

/// The rows of the same shape right before a record are taken for records too, so that a bad one is refused.
std::uint64_t TableTop::first_record_above(const Lines& lines) const {
  const std::unique_ptr<Lines> preview = lines.preview(Lines::Reach::waiting);
  RowJudge judge{options_};
  RowSplitter row = header_->splitter;
  std::uint64_t first_of_shape = 0;
  while (preview->number() + 1 < header_->line) {
    const std::string_view line = preview->next().value();
    if (is_empty(line)) continue;
    row.start(line);
    if (row.is_open() || line.starts_with('#') || !has_cell_for_each_column(row.cells(), *header_)) {
      first_of_shape = 0;
      continue;
    }
    if (first_of_shape == 0) first_of_shape = preview->number();
    if (judge.is_record(row.cells(), *header_)) return first_of_shape;
  }
  return 0;
}

bool TableTop::is_header_or_labels(const TableRows& rows) {
  if (rows.line() >= header_->line && rows.line() <= last_line_) return true;
  if (row_is(rows, header_->names) || row_is(rows, written_header_)) {
    next_label_ = 0;
    return true;
  }
  const bool is_next_label = next_label_ < labels_.size() && row_is(rows, labels_[next_label_]);
  next_label_ = is_next_label ? next_label_ + 1 : SIZE_MAX;
  return is_next_label;
}

ColumnLayout TableTop::layout_by_names(const RecordInfo& record) const {
  return match_columns(record, std::vector<std::string_view>(header_->names.begin(), header_->names.end()), options_,
                       true);
}

void TableTop::add_row_names() {
  written_header_ = header_->names;
  header_->names.insert(header_->names.begin(), "");
  header_->layout = layout_by_names(*header_->layout.record);
}

void TableTop::rebind(std::vector<const RecordInfo*> types, const std::string& file) {
  types_ = std::move(types);
  if (!header_) return;
  const std::string& name = header_->layout.record->name;
  const auto type = std::ranges::find(types_, name, &RecordInfo::name);
  if (type == types_.end()) throw InputError(file, 0, fmt::format("it holds {}, which these rules do not take", name));
  ColumnLayout layout = layout_by_names(**type);
  if (!layout.fault.empty())
    throw InputError(file, header_->line, "its header does not fit these rules: " + layout.fault);
  header_->layout = std::move(layout);
}

}  // namespace infuse::io
