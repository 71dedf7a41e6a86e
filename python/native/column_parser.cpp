#include "native/column_parser.hpp"

#include <pybind11/stl.h>

#include "native/arrow_input.hpp"
#include "native/arrow_output.hpp"
#include "native/gil.hpp"
#include "native/source.hpp"
#include "read/error.hpp"
#include "read/fields/record_parsers.hpp"
#include "read/fields/time_columns.hpp"
#include "read/text.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;

/// It gives the places of the columns of each field and then of the id, why they cannot be used, and notes. Without a
/// sample of the first rows, it looks only at the names.
py::tuple match_columns(const Rules& rules, const std::string& source, const std::vector<std::string>& given_names,
                        const std::optional<std::string>& id, const io::Sample& sample) {
  const RecordInfo& record = *SourceKind{rules, source}.record;
  const std::vector<std::string_view> names(given_names.begin(), given_names.end());
  ReadOptions options;
  if (id) options.map["@id"] = *id;
  io::ColumnLayout layout = io::match_columns(record, names, options, true);
  std::vector<std::string> notes;
  if (!sample.empty() && layout.fault.empty()) {
    const std::vector<std::string_view> first_row(sample.front().begin(), sample.front().end());
    const auto later_rows = [&sample] { return io::Sample(sample.begin() + 1, sample.end()); };
    notes = io::inspect_time_columns(layout, names, first_row, later_rows, options);
  }
  std::vector<std::vector<std::size_t>> columns;
  for (std::size_t field = 0; field < record.fields.size(); ++field) columns.push_back(layout.columns_of(field));
  columns.emplace_back(id && layout.id_column != io::ColumnLayout::absent ? 1 : 0, layout.id_column);
  return py::make_tuple(columns, syntax::printable(layout.fault), notes);
}

/// Reads the columns whose Arrow type is not that of their field, such as times that are texts or numbers. What it has
/// learnt about a column lasts from one stream to the next.
class ColumnParser {
 public:
  /// `widths` says which fields it reads, and how many columns each joins. The streams have those columns in turn.
  ColumnParser(Rules rules, const std::string& source, const std::map<std::size_t, std::size_t>& widths, bool has_order)
      : rules_(std::move(rules)), record_(*SourceKind{rules_, source}.record) {
    std::size_t column = 0;
    for (const auto& [field, width] : widths) {
      io::CellParser* const parser = parsers_.of(record_)[field];
      if (!has_order && parser->field().type == Type::time) parser->times().expect_no_order();
      fields_.push_back({parser, column, width});
      column += width;
    }
  }

  void open(const py::capsule& stream) {
    ArrowBatches given{*stream.get_pointer<ArrowArrayStream>()};
    batches_.clear();
    row_ = 0;
    while (std::optional<ArrowBatch> batch = given.next()) batches_.push_back(std::move(*batch));
  }

  /// For each field, the buffers of its next values and of the reasons why cells could not be read. It is empty at the
  /// end.
  py::list take() {
    std::vector<OutputColumn> columns;
    {
      const WithoutGil released;
      columns = parse_some_rows();
    }
    py::list buffers;
    for (const OutputColumn& column : columns) buffers.append(column.buffers());
    return buffers;
  }

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct ParsedField {
    io::CellParser* parser;
    std::size_t first_column;
    std::size_t width;
  };

  std::vector<OutputColumn> parse_some_rows() {
    constexpr std::size_t most_rows = 65'536;
    if (batches_.empty()) return {};
    std::vector<OutputColumn> columns(2 * fields_.size());
    for (const std::size_t end = std::min(row_ + most_rows, batches_.front().rows()); row_ < end; ++row_) {
      for (std::size_t place = 0; place < fields_.size(); ++place)
        parse_cell(fields_[place], columns[2 * place], columns[2 * place + 1]);
    }
    if (row_ == batches_.front().rows()) {
      batches_.pop_front();
      row_ = 0;
    }
    return columns;
  }

  void parse_cell(const ParsedField& field, OutputColumn& values, OutputColumn& faults) {
    using Text = std::optional<std::string_view>;
    const Type type = field.parser->field().type;
    try {
      values.append(parse(field), type);
      faults.append(Text{});
    } catch (const io::BadRecord& fault) {
      values.append(Value{}, type);
      faults.append(Text{fault.what()});
    }
  }

  Value parse(const ParsedField& field) {
    const ArrowBatch& batch = batches_.front();
    if (field.width > 1) return field.parser->parse_joined(texts_of(field, batch, row_), joined_);
    const Value cell = batch.cell(field.first_column, row_);
    return cell.type() == Type::time ? field.parser->convert_local(cell.get<Time>()) : field.parser->convert(cell);
  }

  static std::vector<std::string_view> texts_of(const ParsedField& field, const ArrowBatch& batch, std::size_t row) {
    std::vector<std::string_view> texts(field.width);
    for (std::size_t part = 0; part < field.width; ++part)
      texts[part] = batch.cell(field.first_column + part, row).get<std::optional<std::string_view>>().value_or("");
    return texts;
  }

  static std::string text_of(const ParsedField& field, const ArrowBatch& batch, std::size_t row) {
    std::string text;
    const Value cell = batch.cell(field.first_column, row);
    if (field.width == 1 && cell.type() != Type::text) return cell.missing() ? "" : to_string(cell);
    return std::string{io::join_cells(texts_of(field, batch, row), text)};
  }

  void look_ahead(const io::RecordParsers::IsWanted& is_wanted, const io::CellVisitor& visit) const {
    std::size_t first_row = row_;
    for (const ArrowBatch& batch : batches_) {
      for (std::size_t row = std::exchange(first_row, 0); row < batch.rows(); ++row) {
        for (const ParsedField& field : fields_) {
          if (is_wanted(record_, field.parser->field()) && !visit(text_of(field, batch, row))) return;
        }
      }
    }
  }

  Rules rules_;
  const RecordInfo& record_;
  const ReadOptions no_options_;
  std::vector<std::string> notes_;
  io::RecordParsers parsers_{no_options_, [this](const std::string& note) { notes_.push_back(note); },
                             std::bind_front(&ColumnParser::look_ahead, this)};
  std::vector<ParsedField> fields_;
  std::deque<ArrowBatch> batches_;
  std::size_t row_ = 0;  // It is the next one of the first batch.
  std::string joined_;
};

}  // namespace

void bind_column_parser(py::module_& module) {
  module.attr("sample_rows") = io::sample_rows + 1;
  module.def("match_columns", match_columns);
  py::class_<ColumnParser>{module, "ColumnParser"}
      .def(py::init<Rules, const std::string&, const std::map<std::size_t, std::size_t>&, bool>())
      .def("open", &ColumnParser::open)
      .def("take", &ColumnParser::take)
      .def("notes", &ColumnParser::notes);
}

}  // namespace infuse::python
