// Turns a table's rows into records.
#include <algorithm>

#include "io/cells.hpp"
#include "io/labels.hpp"
#include "io/plain_rows.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

class CsvReader final : public Reader {
 public:
  CsvReader(std::unique_ptr<Lines> own_lines, const Rules& rules, const ReadOptions& options)
      : Reader(std::move(own_lines)),
        options_(options),
        types_(candidate_types(rules, options)),
        parser_(options, [this](const std::string& note) { lines().notify(reads_plain_ ? 0 : rows_.line(), note); }),
        rows_(lines(), candidate_splitters(options)) {}

  Rows next_rows() override {
    if (!plain_ || !has_fitted_) return {};
    reads_plain_ = true;
    return plain_->read(lines());
  }

  std::span<const Time> next_times() override {
    if (!plain_ || !has_fitted_) return {};
    reads_plain_ = true;
    return plain_->read_times(lines());
  }

  void rebind(const Rules& rules) override {
    types_ = candidate_types(rules, options_);
    if (!header_) return;
    const std::string name = layout().record->name;
    const auto type = std::ranges::find(types_, name, &RecordInfo::name);
    if (type == types_.end())
      throw InputError(lines().name(), 0, fmt::format("it holds {}, which these rules do not take", name));
    const std::vector<std::string_view> names(header_->names.begin(), header_->names.end());
    Layout fresh = match_columns(**type, names, options_, true);
    if (!fresh.fault.empty())
      throw InputError(lines().name(), header_->line, "its header does not fit these rules: " + fresh.fault);
    header_->layout = std::move(fresh);
    adopt_header();
    if (is_past_labels_) note_unread_fields();
  }

  [[nodiscard]] Form form() const override {
    const Header header = header_.value_or(Header{});
    return {lines().wide_encoding(),
            lines().has_byte_order_mark(),
            rows_.row().delimiter(),
            header.names,
            header.line,
            header.lines,
            std::max(last_label_line_, header.lines > 0 ? header.line + header.lines - 1 : 0)};
  }

 private:
  static constexpr std::size_t max_rows_of_labels = 5;

  [[nodiscard]] const Layout& layout() const { return header_->layout; }

  bool read(Entry& entry) override {
    reads_plain_ = false;
    if (!header_) {
      header_ = read_header(lines(), rows_, types_, options_);
      if (!header_) return false;
      adopt_header();
    }
    if (!find_record()) return false;
    if (!has_fitted_ && has_row_name(rows_.row(), *header_, options_)) expect_row_names();
    entry.kind = Entry::Kind::push;
    entry.line = rows_.line();
    entry.lines = rows_.lines_in_row();
    entry.record = layout().record;
    entry.id = {};
    entry.fault.reset();
    try {
      check_shape();
      convert_settling_doubt(entry);
    } catch (const BadRecord& fault) {
      entry.fault = fault;
    }
    return true;
  }

  void adopt_header() {
    const std::vector<std::string>& names = header_->names;
    named_columns_ =
        static_cast<std::size_t>(std::find_if_not(names.rbegin(), names.rend(), is_empty).base() - names.begin());
    if (rows_.row().delimiter() == ';') parser_.expect_decimal_commas();
    prepare_plain_rows();
  }

  void note_unread_fields() const {
    for (std::size_t field = 0; field < layout().columns.size(); ++field) {
      const std::size_t column = layout().columns[field];
      const std::string& name = layout().record->fields[field].name;
      if (column == Layout::absent) {
        lines().notify(header_->line,
                       fmt::format("note: no column for the optional field '{}', so it is always missing", name));
      } else if (layout().record->fields[field].type == Type::time && !layout().joined.contains(field)) {
        note_if_half_of_time(name, column);
      }
    }
  }

  void note_if_half_of_time(const std::string& field, std::size_t column) const {
    const std::vector<std::string>& names = header_->names;
    const std::size_t date = letters_and_digits(names[column]) == "time" ? column - 1 : column, time = date + 1;
    if (date >= names.size() || time == names.size() || std::ranges::count(layout().columns, date + time - column) > 0)
      return;
    if (letters_and_digits(names[date]) != "date" || letters_and_digits(names[time]) != "time") return;
    lines().notify(header_->line, fmt::format("note: '{0}' reads {1} alone; --map {0}={2}+{3} joins the two", field,
                                              names[column], names[date], names[time]));
  }

  void prepare_plain_rows() {
    const RowSplitter& row = rows_.row();
    const std::size_t columns = header_->names.size();
    plain_.reset();
    if (!row.is_padded() && row.delimiter() != ' ' && layout().joined.empty() && columns > 0 &&
        columns < RowSplitter::max_cells)
      plain_.emplace(row.delimiter(), header_->names, layout(), parser_);
  }

  /// Logs repeat their header, and what is under it.
  bool find_record() {
    for (std::size_t due = labels_.size(); rows_.next();) {
      if (rows_.is_blank()) continue;
      if (row_is(header_->names) || row_is(written_header_)) {
        due = 0;
      } else if (due < labels_.size() && row_is(labels_[due])) {
        ++due;
      } else if (is_past_labels_ || !passes_over_labels()) {
        return true;
      } else {
        due = labels_.size();
      }
    }
    return false;
  }

  /// Files that were joined keep their byte order marks.
  [[nodiscard]] bool row_is(const std::vector<std::string>& names) const {
    const auto unmarked = [](std::string_view cell) {
      return cell.substr(cell.starts_with(detail::byte_order_mark) ? detail::byte_order_mark.size() : 0);
    };
    return std::ranges::equal(rows_.cells(), names, {}, unmarked);
  }

  bool passes_over_labels() {
    const bool is_text = !rows_.row().is_malformed() && rows_.fault().empty();
    if (is_text && takes_better_header()) return true;
    is_past_labels_ = !is_text || labels_.size() == max_rows_of_labels ||
                      (!labels_.empty() && row_is(labels_.back())) ||
                      !is_labels(rows_.cells(), *header_, options_, last_label_line_ > 0);
    if (is_past_labels_) return note_unread_fields(), false;
    last_label_line_ = lines().number();
    lines().notify(rows_.line(), header_->lines > 0 ? "note: this row is taken for units or labels, and is no record"
                                                    : "note: this row is taken for a header, which --columns replaces");
    (header_->lines > 0 ? labels_.emplace_back() : written_header_).assign(rows_.cells().begin(), rows_.cells().end());
    if (header_->lines == 0) std::tie(header_->line, header_->lines) = std::pair{rows_.line(), rows_.lines_in_row()};
    return true;
  }

  /// A title such as `Time,UTC` can name every field that must be there.
  bool takes_better_header() {
    if (!options_.columns.empty()) return false;
    Layout own = match_columns(*layout().record, rows_.cells(), options_, true);
    if (!own.fault.empty() || own.matched <= layout().matched) return false;
    header_ = {std::move(own),
               {rows_.cells().begin(), rows_.cells().end()},
               rows_.line(),
               rows_.lines_in_row(),
               rows_.row().starts_with_quote()};
    labels_.clear();
    last_label_line_ = 0;
    adopt_header();
    return true;
  }

  void expect_row_names() {
    written_header_ = header_->names;
    header_->names.insert(header_->names.begin(), "");
    header_->layout = match_columns(
        *layout().record, std::vector<std::string_view>(header_->names.begin(), header_->names.end()), options_, true);
    ++named_columns_;
    prepare_plain_rows();
    lines().notify(rows_.line(),
                   "note: the rows have one cell more than the header, so the first is taken for R's row name");
  }

  /// A cell too few or too many may have shifted the others, so the row cannot be trusted.
  void check_shape() {
    if (!rows_.fault().empty()) throw BadRecord("encoding", rows_.fault());
    const std::span<const std::string_view> cells = rows_.cells();
    const std::size_t columns = header_->names.size();
    const bool fits = cells.size() >= named_columns_ && cells.size() <= RowSplitter::max_cells &&
                      std::ranges::all_of(cells.subspan(std::min(columns, cells.size())), is_empty);
    if (fits && !rows_.row().is_malformed()) return void(has_fitted_ = true);
    std::string fault = rows_.row().is_malformed()
                            ? "text follows a closing quote; --no-quotes reads quotes as text"
                            : fmt::format("the row has {} cells, but there are {} columns", cells.size(), columns);
    if (cells.size() > RowSplitter::max_cells)
      fault = fmt::format("the row has more than the limit of {} cells", RowSplitter::max_cells);
    if (rows_.lines_in_row() > 1)
      fault += fmt::format("; it runs to line {}, perhaps from an unclosed quote", lines().number());
    throw BadRecord("shape", fault);
  }

  void convert_settling_doubt(Entry& entry) {
    entry.values.resize(layout().columns.size());
    joined_.resize(entry.values.size());
    try {
      convert(rows_.cells(), entry);
    } catch (const BadRecord&) {
      if (!parser_.take_doubt() || rows_.line() < looked_until_) throw;
      // Reading ahead moves the text that the cells and the values so far point into.
      kept_.assign(rows_.cells().begin(), rows_.cells().end());
      const std::vector<std::string_view> cells(kept_.begin(), kept_.end());
      if (!settles_mark(cells)) look_ahead_for_mark();
      convert(cells, entry);
    }
  }

  bool settles_mark(std::span<const std::string_view> cells) {
    for (std::size_t field = 0; cells.size() == header_->names.size() && field < layout().columns.size(); ++field) {
      const Type type = layout().record->fields[field].type;
      const std::size_t column = layout().columns[field];
      if ((type == Type::real || type == Type::integer) && column != Layout::absent &&
          parser_.learn_from(cells[column]))
        return true;
    }
    return false;
  }

  void look_ahead_for_mark() {
    RowSplitter later = rows_.row();
    looked_until_ = lines().number();
    for (std::size_t done = 0, reach = Charset::sample_bytes; reach <= max_line_bytes; reach *= 2) {
      const std::string_view text = lines().ahead(reach);
      for (std::size_t end = 0; done < text.size(); done = end + 1) {
        end = std::min(text.find_first_of("\r\n", done), text.size());
        if (end == text.size() && (text.size() == reach || !lines().has_ended())) break;
        looked_until_ += end > done ? 1 : 0;
        later.start(text.substr(done, end - done));
        if (!later.is_open() && settles_mark(later.cells())) return;
      }
    }
  }

  void convert(std::span<const std::string_view> cells, Entry& entry) {
    const Layout& own = layout();
    const bool has_id = own.id_column < cells.size() && !cells[own.id_column].empty();
    entry.id = has_id ? Value{cells[own.id_column]} : Value{};
    for (std::size_t field = 0; field < own.columns.size(); ++field) {
      const FieldInfo& info = own.record->fields[field];
      if (const auto columns = own.joined.find(field); columns != own.joined.end()) {
        parts_.clear();
        for (const std::size_t column : columns->second) parts_.push_back(cells[column]);
        entry.values[field] = parser_.parse_joined(parts_, info, joined_[field]);
      } else {
        entry.values[field] =
            own.columns[field] < cells.size() ? parser_.parse(cells[own.columns[field]], info) : Value{};
      }
    }
  }

  ReadOptions options_;
  std::vector<const RecordInfo*> types_;
  CellParser parser_;
  TableRows rows_;
  std::optional<Header> header_;
  std::size_t named_columns_ = 0;
  std::optional<PlainRows> plain_;
  bool reads_plain_ = false;

  std::vector<std::string> written_header_;  // if that is not what names the columns
  std::vector<std::vector<std::string>> labels_;
  std::uint64_t last_label_line_ = 0;
  bool is_past_labels_ = false;
  bool has_fitted_ = false;
  std::uint64_t looked_until_ = 0;  // the line, for a decimal mark

  std::vector<std::string> kept_;
  std::vector<std::string> joined_;  // by field
  std::vector<std::string_view> parts_;
};

}  // namespace

std::unique_ptr<Reader> open_csv(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options) {
  return std::make_unique<CsvReader>(std::move(lines), rules, options);
}

}  // namespace infuse::io
