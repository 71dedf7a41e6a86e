#pragma once

#include "native/arrow_input.hpp"
#include "native/source.hpp"
#include "read/fields/key_spellings.hpp"

#include "read/stream/stream_tools.hpp"

namespace infuse::python {

/// One of a run's sources.
struct TableSource : SourceKind {
  std::size_t number = 0;

  /// The last two are known only for a table that was put in order.
  bool is_sorted = false;
  bool was_reordered = false;
  io::Strays strays = {};
};

/// The rows of a table, for a job. `_sources.py` has prepared its columns: one for each field, one for each field with
/// the reasons why its cells could not be read, one for the id, and one for the row's place before it was sorted.
class TableStream final : public RecordStream {
 public:
  /// It takes the stream over. All the rest outlives it, and `spellings` may be null.
  TableStream(const TableSource& source, const std::vector<std::string>& names, ArrowArrayStream& stream,
              io::KeySpellings* spellings);

  Status read(StreamPart& part, Duration patience) override;
  [[nodiscard]] std::string place_of(std::uint64_t tag) const override;

 private:
  [[nodiscard]] std::size_t fields() const { return source_.record->fields.size(); }
  std::size_t rows_at_hand();
  void read_labels();
  [[nodiscard]] bool are_plain_records() const;
  void append(std::size_t count, StreamPart& part);
  void append_row(std::size_t row, Batch& batch) const;

  const TableSource& source_;
  const std::vector<std::string>& names_;
  io::KeySpellings* spellings_;
  ArrowBatches batches_;
  std::optional<ArrowBatch> rows_;
  std::size_t taken_ = 0;  // It counts the rows of `rows_` that have been appended.
  std::int64_t taken_in_all_ = 0;

  // These are of the rows that are being appended.
  std::vector<ColumnRoom> rooms_;
  std::vector<Column> columns_;
  std::vector<Label> labels_;
  std::vector<Value> ids_;
  std::vector<Value> places_;
};

}  // namespace infuse::python
