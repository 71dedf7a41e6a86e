#include "columns/rows.hpp"

#include <algorithm>
#include <cassert>

#include "base/vector_targets.hpp"

namespace infuse::columns {
namespace {

using base::Column;
using store::Input;

void copy_texts(const store::Chunk& chunk, const std::uint64_t* cells, std::size_t rows, Column& column) {
  const std::uint8_t* const known = column.known();
  std::string_view* const texts = column.texts();
  std::size_t bytes = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    texts[row] = known[row] != 0 ? chunk.text(cells[row]) : std::string_view{};
    bytes += texts[row].size();
  }

  char* free = column.room_for_texts(bytes);
  for (std::string_view& text : std::span{texts, rows}) {
    base::copy_text(text, free);
    text = {free, text.size()};
    free += text.size();
  }
}

void copy_field(const store::Chunk& chunk, std::size_t field, std::size_t first, std::size_t rows, Column& column) {
  const store::Table& table = chunk.table(0);
  const std::uint64_t* const cells = table.column(field) + first;
  const std::uint8_t* const missing = table.missing(field) + first;
  if (column.is_real()) {
    double* const reals = column.reals();
    std::memcpy(reals, cells, rows * sizeof(double));
    if (!table.has_missing() || std::memchr(missing, 1, rows) == nullptr) return;
    base::run_vectorized([=] {
      for (std::size_t row = 0; row < rows; ++row) reals[row] = base::missing_unless(missing[row] == 0, reals[row]);
    });
    return;
  }

  std::uint8_t* const known = column.known();
  for (std::size_t row = 0; row < rows; ++row) known[row] = missing[row] ^ 1;
  if (column.is_text()) {
    copy_texts(chunk, cells, rows, column);
  } else {
    std::memcpy(column.wholes(), cells, rows * sizeof(std::int64_t));
  }
}

}  // namespace

Rows::Rows(const RecordInfo& record, store::Store& store, base::Element::Fate fate)
    : store_(store), fate_(fate), given_fields_(record.fields.size()), time_field_(record.time_field().value()) {
  for (std::size_t index = 0; index < language::field_count(record); ++index)
    fields_.emplace_back(language::field_at(record, index).type, 1);
  fields_[time_field_].wholes()[0] = long_ago;

  all_columns_ = {&arrivals_, &number_ids_, &text_ids_};
  for (Column& column : fields_) all_columns_.push_back(&column);
  start_batch(1, 0);
}

void Rows::start_batch(RowNumber first, std::size_t count) {
  batch_start_ = first;
  batch_size_ = count;
  end_ = std::max(end_, first + static_cast<RowNumber>(count));
  for (Column* column : all_columns_) column->start_batch_at(first);
  if (end_ <= capacity_) return;

  capacity_ = std::size_t{end_} + end_ / 2;
  for (Column* column : all_columns_) column->resize(capacity_);
  tags_.resize(capacity_);
  windows_.resize(capacity_);
  elements_.resize(capacity_);
}

void Rows::append(const store::Chunk& chunk, std::span<const Input> inputs, std::uint64_t first_number,
                  std::uint64_t first_arrival, WindowSet windows) {
  const std::size_t rows = inputs.size();
  start_batch(end_, rows);
  for (std::size_t field = 0; field < given_fields_; ++field)
    copy_field(chunk, field, inputs.front().row, rows, fields_[field]);
  copy_labels(chunk, inputs, first_number);

  std::int64_t* const arrivals = arrivals_.wholes();
  for (std::size_t row = 0; row < rows; ++row) arrivals[row] = static_cast<std::int64_t>(first_arrival + row);
  std::fill_n(arrivals_.known(), rows, 1);
  std::fill_n(&windows_[batch_start_], rows, windows);
  std::fill_n(&elements_[batch_start_], rows, nullptr);
  find_keys();
}

void Rows::copy_labels(const store::Chunk& chunk, std::span<const Input> inputs, std::uint64_t first_number) {
  std::fill_n(text_ids_.known(), inputs.size(), 0);
  std::int64_t* const numbers = number_ids_.wholes();
  std::uint64_t* const tags = &tags_[batch_start_];
  for (std::size_t row = 0; row < inputs.size(); ++row) {
    const Input& input = inputs[row];
    tags[row] = input.tag;
    numbers[row] = static_cast<std::int64_t>(input.id_type == Type::integer ? input.id : first_number + row);
    if (input.id_type == Type::text) [[unlikely]]
      text_ids_.set(static_cast<std::ptrdiff_t>(row), chunk.text(input.id));
  }
}

void Rows::append(base::Element* element, WindowSet windows) {
  start_batch(end_, 1);
  for (std::size_t field = 0; field < fields_.size(); ++field) fields_[field].set(0, element->values()[field]);
  arrivals_.set(0, static_cast<std::int64_t>(element->arrival));
  text_ids_.set(0, base::is_text(element->id) ? element->id : Value{});
  number_ids_.set(0, base::is_text(element->id) ? Value{} : element->id);
  tags_[batch_start_] = element->tag;
  windows_[batch_start_] = windows;
  elements_[batch_start_] = element;
  element->retainers = 1;
  element->fate = fate_;
}

void Rows::revisit(RowNumber first, std::size_t count) {
  assert(first + count <= end_);
  start_batch(first, count);
  find_keys();
}

void Rows::find_keys() {
  for (auto& [fields, key] : keys_) {
    if (key.of_row.size() < capacity_) key.of_row.resize(capacity_);
    if (!fields.empty()) key.ids.find_all(key.columns, batch_size_, &key.of_row[batch_start_]);
  }
}

Label Rows::label(RowNumber row) const {
  const Value text = text_ids_.at(in_batch(row));
  return {text.missing() ? Value{number_ids_.wholes()[in_batch(row)]} : text, tags_[row]};
}

void Rows::mark_gaps_in_labels(std::uint8_t* marks) const {
  const std::int64_t* const ids = number_ids_.wholes();
  const std::uint8_t* const is_text = text_ids_.known();
  const std::uint64_t* const tags = &tags_[batch_start_];
  base::run_vectorized([=, rows = batch_size_] {
    for (std::size_t row = 1; row < rows; ++row) {
      const std::uint64_t id_step = static_cast<std::uint64_t>(ids[row]) - static_cast<std::uint64_t>(ids[row - 1]);
      const bool has_gap = ((id_step ^ 1) | ((tags[row] - tags[row - 1]) ^ 1)) != 0;
      const bool has_wrapped = ids[row] == INT64_MIN;
      marks[row] |=
          static_cast<std::uint8_t>(has_gap) | static_cast<std::uint8_t>(has_wrapped) | is_text[row] | is_text[row - 1];
    }
  });
}

RowNumber Rows::row_of(std::uint64_t arrival) const {
  const std::int64_t* const place =
      std::lower_bound(arrivals() + 1, arrivals() + end_, static_cast<std::int64_t>(arrival));
  assert(place != arrivals() + end_ && static_cast<std::uint64_t>(*place) == arrival);
  return static_cast<RowNumber>(place - arrivals());
}

Rows::Key& Rows::key(const std::vector<std::uint32_t>& fields) {
  const auto [known, is_new] = keys_.try_emplace(fields);
  if (is_new) {
    for (const std::uint32_t field : fields) known->second.columns.push_back(&fields_[field]);
    known->second.of_row.resize(capacity_);
  }
  return known->second;
}

std::size_t Rows::most_key_ids() const {
  std::size_t most = 0;
  for (const auto& [fields, key] : keys_) most = std::max(most, key.ids.size());
  return most;
}

base::Element* Rows::element(RowNumber row) {
  if (elements_[row] != nullptr) return elements_[row];
  values_.resize(fields_.size());
  for (std::size_t field = 0; field < fields_.size(); ++field) values_[field] = value(row, field);

  base::Element header;
  header.id = label(row).id;
  header.tag = tags_[row];
  header.arrival = arrival(row);
  header.time = as_time(times()[row]);
  header.fate = fate_;
  elements_[row] = store_.make_like(header, values_.data());
  elements_[row]->retainers = 1;
  return elements_[row];
}

Compaction Rows::compact() {
  kept_.resize(end_ + 1);
  new_numbers_.resize(end_);
  RowNumber count = 1;
  for (RowNumber row = 1; row < end_; ++row) {
    const RowNumber is_live = windows_[row] != 0 ? 1 : 0;
    kept_[count] = row;
    new_numbers_[row] = count * is_live;
    count += is_live;
    if (elements_[row] != nullptr && is_live == 0) [[unlikely]] {
      elements_[row]->retainers = 0;
      store_.recycle(elements_[row]);
    }
  }

  const std::span<const RowNumber> kept{kept_.data(), count};
  for (Column* column : all_columns_) column->keep_only(kept);
  base::move_to_front(kept, tags_);
  base::move_to_front(kept, windows_);
  base::move_to_front(kept, elements_);
  for (auto& [fields, key] : keys_) base::move_to_front(kept, key.of_row);
  end_ = count;
  start_batch(end_, 0);
  return {kept, new_numbers_};
}

}  // namespace infuse::columns
