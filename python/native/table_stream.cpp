#include "native/table_stream.hpp"

#include "read/error.hpp"
#include "read/place.hpp"

#include <infuse/batch.hpp>

namespace infuse::python {
namespace {

// These are few enough for the near caches.
constexpr std::size_t rows_at_once = 512;
constexpr std::size_t rows_per_part = 2048;

}  // namespace

TableStream::TableStream(const TableSource& source, const std::vector<std::string>& names, ArrowArrayStream& stream,
                         io::KeySpellings* spellings)
    : source_(source), names_(names), spellings_(spellings), batches_(stream) {}

RecordStream::Status TableStream::read(StreamPart& part, Duration /*patience*/) {
  while (part.batch.size() < rows_per_part && rows_at_hand() > 0) append(std::min(rows_at_hand(), rows_at_once), part);
  part.is_in_order = source_.is_sorted;
  part.was_reordered = source_.was_reordered;
  return part.empty() ? Status::ended : Status::more;
}

std::size_t TableStream::rows_at_hand() {
  if (!rows_ || taken_ == rows_->rows()) {
    rows_.reset();
    rows_ = batches_.next();
    taken_ = 0;
  }
  return rows_ ? rows_->rows() - taken_ : 0;
}

void TableStream::read_labels() {
  const std::size_t count = labels_.size();
  const std::size_t id_column = 2 * fields();
  ids_.resize(count);
  places_.resize(count);
  rows_->read(id_column, taken_, ids_);
  rows_->read(id_column + 1, taken_, places_);
  const bool has_ids = !rows_->is_absent(id_column);
  for (std::size_t row = 0; row < count; ++row) {
    const std::int64_t position = 1 + (places_[row].missing() ? taken_in_all_ : places_[row].get<std::int64_t>());
    ++taken_in_all_;
    Value id = has_ids ? ids_[row] : Value{position};

    // A checker would number a record that has no id, and that could be another's. It refuses a bool.
    if (id.missing()) id = false;
    labels_[row] = {id, io::Place{source_.number, static_cast<std::uint64_t>(position)}.tag()};
  }
}

bool TableStream::are_plain_records() const {
  for (std::size_t field = 0; field < fields(); ++field) {
    if (!rows_->is_absent(fields() + field)) return false;
  }
  const auto is_stray = [this](const Label& label) { return source_.strays.contains(label.tag); };
  return source_.context == nullptr && (source_.strays.empty() || std::ranges::none_of(labels_, is_stray));
}

void TableStream::append(std::size_t count, StreamPart& part) {
  rooms_.resize(fields());
  columns_.resize(fields());
  labels_.resize(count);
  for (std::size_t field = 0; field < fields(); ++field)
    columns_[field] = rows_->view(field, taken_, count, rooms_[field]);
  read_labels();
  if (are_plain_records()) {
    part.batch.push_columns(*source_.record, columns_, labels_);
  } else {
    for (std::size_t row = 0; row < count; ++row) append_row(row, part.batch);
  }
  taken_ += count;
  if (spellings_ == nullptr) return;
  const auto texts_of = [this](std::size_t field) { return std::span<const std::string_view>{rooms_[field].texts}; };
  spellings_->inspect(*source_.record, texts_of, [&](std::size_t row, const std::string& note) {
    part.notes.push_back(syntax::printable(place_of(labels_[row].tag) + ": " + note));
  });
}

void TableStream::append_row(std::size_t row, Batch& batch) const {
  const Label& label = labels_[row];
  std::vector<io::BadRecord> refused_values;
  for (std::size_t field = 0; field < fields(); ++field) {
    const Value fault = rows_->cell(fields() + field, taken_ + row);
    if (fault.missing()) continue;
    const FieldInfo& info = source_.record->fields[field];
    if (source_.context != nullptr) {
      batch.refuse_change(label, fault.get<std::string>(), info.name);
      return;
    }
    if (!info.optional) {
      batch.refuse(Refusal::Reason::bad_field, label, fault.get<std::string>(), info.name);
      return;
    }
    refused_values.emplace_back(fault.get<std::string>(), info.name);
  }

  std::vector<Value> values;
  for (std::size_t field = 0; field < fields(); ++field) values.push_back(rows_->cell(field, taken_ + row));
  if (source_.context != nullptr) {
    batch.add(*source_.context, label, values);
    return;
  }
  batch.push(*source_.record, values, label);
  for (const io::BadRecord& value : refused_values) batch.refuse_value(value.field(), value.what());
  source_.strays.refuse_last_if_stray(batch, label.tag);
}

std::string TableStream::place_of(std::uint64_t tag) const { return io::Place::of(tag).in(names_); }

}  // namespace infuse::python
