#include "store/chunk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cassert>
#include <cmath>

#include "base/vector_targets.hpp"
#include "language/program.hpp"
#include "syntax/text.hpp"

#include <infuse/rules.hpp>

namespace infuse::store {
namespace {

using base::is_sound;
using detail::Access;
using Kind = Input::Kind;

/// A duration may be given as a rule writes it, or as a number of seconds.
std::optional<Duration> as_duration(Value value) {
  if (base::is_text(value)) return syntax::parse_duration(base::text(value));
  return base::is_number(*value.type()) ? syntax::duration_of_seconds(base::number(value)) : std::nullopt;
}

/// Converts a number to the field's kind of number where nothing is lost, and otherwise says what is wrong.
std::optional<std::string> mend(Value& value, const FieldInfo& field) {
  if (value.missing()) return field.optional ? std::nullopt : std::optional<std::string>{"is missing"};
  if (field.type == Type::real && value.type() == Type::integer) {
    value = base::number(value);
  } else if (field.type == Type::integer && base::is_real(value) && base::exactly_whole(base::number(value))) {
    value = base::exactly_whole(base::number(value));
  } else if (const std::optional<Duration> length = field.type == Type::duration ? as_duration(value) : std::nullopt) {
    value = *length;
  } else if (value.type() == field.type) {
    return fmt::format("is {}, which is {}", to_string(value),
                       field.type == Type::real ? "not finite" : "outside the years 0 to 9999");
  } else {
    return fmt::format("must be {}, but is the {} {:.80}", base::a_name_of(field.type), base::name_of(*value.type()),
                       to_string(value));
  }
  return std::nullopt;
}

bool is_usable_id(Value id, Kind kind) {
  return id.missing() ? kind == Kind::push : base::is_text(id) || Access::kind(id) == Type::integer;
}

bool is_number_or_none(const Label& label) { return label.id.missing() || Access::kind(label.id) == Type::integer; }

bool declares_missing(const FieldReading& reading) {
  return !reading.missing_numbers.empty() || !reading.missing_words.empty();
}

/// The cells hold words of this type, which is not text.
bool are_all_sound(std::span<const std::uint64_t> cells, const std::uint8_t* missing, Type type) {
  if (type == Type::real) {
    // Only an exponent of all ones, which is that of NaN and the infinities, carries into the sign.
    constexpr std::uint64_t exponent = 0x7FF0'0000'0000'0000;
    constexpr std::uint64_t least_exponent = 0x0010'0000'0000'0000;
    std::uint64_t carries = 0;
    base::run_vectorized([&carries, cells] {
      std::uint64_t own_carries = 0;
      for (const std::uint64_t cell : cells) own_carries |= (cell & exponent) + least_exponent;
      carries = own_carries;
    });
    if (carries >> 63 == 0) return true;
  }
  for (std::size_t row = 0; (type == Type::real || type == Type::time) && row < cells.size(); ++row) {
    if (!is_sound(Access::from_word(type, cells[row]), type) && missing[row] == 0) return false;
  }
  return true;
}

Fault bad_id() { return {Refusal::Reason::bad_id, {}, "it needs an id that is a text or a signed 64-bit int"}; }

}  // namespace

[[gnu::noinline]] void Table::set_missing(std::size_t field, std::size_t row) {
  missing_[field * capacity_ + row] = 1;
  has_missing_ = true;
}

[[gnu::noinline]] void Table::forget_missing(std::size_t first_row, std::size_t end_row) {
  for (std::size_t field = 0; has_missing_ && field < fields_; ++field) {
    std::uint8_t* const flags = &missing_[field * capacity_];
    std::fill(flags + first_row, flags + std::min(end_row, capacity_), 0);
  }
}

void Table::grow(std::size_t fields) {
  const std::size_t capacity = capacity_ + capacity_ / 2 + 3;  // At a power of two, the columns would share cache sets.
  std::vector<std::uint64_t> cells(fields * capacity);
  std::vector<std::uint8_t> flags(fields * capacity);
  for (std::size_t field = 0; field < fields && rows_ > 0; ++field) {
    std::copy_n(column(field), rows_, &cells[field * capacity]);
    std::copy_n(missing(field), rows_, &flags[field * capacity]);
  }
  cells_ = std::move(cells);
  missing_ = std::move(flags);
  capacity_ = capacity;
  fields_ = fields;
}

[[gnu::noinline]] std::uint64_t Chunk::keep(std::string_view text) {
  const std::size_t size = text.size(), start = text_used_;
  const std::size_t end = start + sizeof size + size;
  if (end > text_.size()) text_.resize(2 * end);
  char* const place = text_.data() + start;
  text_used_ = end;
  std::memcpy(place, &size, sizeof size);
  base::copy_text(text, place + sizeof size);
  return start;
}

Input Chunk::labelled(Kind kind, std::uint32_t target, const Label& label) {
  if (kind != Kind::push && label.id.type() == Type::integer) {  // This makes 7 and "7" one id.
    return {kind, false, Type::text, false, target, 0, keep(base::id_text(label.id)), label.tag};
  }
  return {kind, false, Access::kind(label.id), false, target, 0, cell(label.id), label.tag};
}

[[gnu::noinline]] Table& Chunk::table_with_room(std::uint32_t type, const RecordInfo& record, std::size_t rows) {
  if (type >= tables_.size()) tables_.resize(type + 1);
  Table& table = tables_[type];
  while (table.rows_ + rows > table.capacity_) table.grow(record.fields.size());
  table.time_field_ = record.time_field();
  if (table.room_ == 0) {
    table.declares_missing_ = std::ranges::any_of(record.reading, declares_missing);
    tables_in_use_.push_back(type);
  }
  table.room_ = table.capacity_;
  return table;
}

// An input is listed last, so a failed allocation leaves nothing but unused room behind.
void Chunk::append_values(Kind kind, std::uint32_t target, std::uint32_t type, const RecordInfo& record,
                          std::span<const Value> values, const Label& label, bool is_mended) {
  const bool plain_id = kind == Kind::push && is_number_or_none(label);
  if (!plain_id && !is_usable_id(label.id, kind)) return append_fault(kind, target, label, bad_id());
  const bool has_room = type < tables_.size() && tables_[type].rows_ < tables_[type].room_;
  Table& table = has_room ? tables_[type] : table_with_room(type, record);
  if (table.declares_missing_ && !is_mended) [[unlikely]]
    return append_mended(kind, target, type, record, values, label);
  const std::size_t row = table.rows_, stride = table.capacity_;

  // A bad record may have left some flags in this row.
  if (table.has_missing()) [[unlikely]]
    table.forget_missing(row, row + 1);

  std::uint64_t* cell = table.cells_.data() + row;
  const FieldInfo* field = record.fields.data();
  for (const Value& value : values) {
    if (is_sound(value, field->type)) [[likely]] {
      *cell = field->type == Type::text ? keep(base::text(value)) : Access::word(value);
    } else if (value.missing() && field->optional) {
      table.set_missing(static_cast<std::size_t>(field - record.fields.data()), row);
    } else {
      return append_mended(kind, target, type, record, values, label);
    }
    cell += stride;
    ++field;
  }
  if (plain_id) [[likely]] {
    inputs_.push_back({kind, false, Access::kind(label.id), false, target, row, Access::word(label.id), label.tag});
  } else {
    inputs_.emplace_back(labelled(kind, target, label)).row = row;
  }
  table.rows_ = row + 1;
}

Value GivenColumn::at(std::size_t row) const {
  if (missing != nullptr && missing[row] != 0) return {};
  if (plain == nullptr) return values[row * stride];
  if (plain_type == Type::text) return static_cast<const std::string_view*>(plain)[row];
  std::uint64_t word = 0;
  std::memcpy(&word, static_cast<const char*>(plain) + row * sizeof word, sizeof word);
  return Access::from_word(plain_type, word);
}

void Chunk::keep_all(const std::string_view* texts, const std::uint8_t* missing, std::size_t rows,
                     std::uint64_t* cells) {
  const auto text_at = [&](std::size_t row) { return missing[row] != 0 ? std::string_view{} : texts[row]; };
  std::size_t end = text_used_;
  for (std::size_t row = 0; row < rows; ++row) end += sizeof(std::size_t) + text_at(row).size();
  if (end > text_.size()) text_.resize(2 * end);

  char* const kept = text_.data();
  std::size_t used = std::exchange(text_used_, end);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view text = text_at(row);
    const std::size_t size = text.size();
    cells[row] = used;
    std::memcpy(kept + used, &size, sizeof size);
    base::copy_text(text, kept + used + sizeof size);
    used += sizeof size + size;
  }
}

/// It fills the rows past the table's last. It returns false if some value needs more than copying.
bool Chunk::fill_column(Table& table, const RecordInfo& record, std::size_t field, const GivenColumn& column,
                        std::size_t rows) {
  const auto& [name, type, is_optional] = record.fields[field];
  std::uint64_t* const cells = table.cells_.data() + field * table.capacity_ + table.rows_;
  std::uint8_t* const missing = table.missing_.data() + field * table.capacity_ + table.rows_;
  for (std::size_t row = 0; declares_missing(record.reading[field]) && row < rows; ++row) {
    if (record.reading[field].means_missing(column.at(row))) return false;
  }

  if (column.plain == nullptr) {
    for (std::size_t row = 0; row < rows; ++row) {
      const Value value = column.at(row);
      if (is_sound(value, type)) {
        cells[row] = cell(value);
      } else if (value.missing() && is_optional) {
        table.set_missing(field, table.rows_ + row);
      } else {
        return false;
      }
    }
    return true;
  }

  if (column.missing != nullptr && std::memchr(column.missing, 1, rows) != nullptr) {
    if (!is_optional) return false;
    std::copy_n(column.missing, rows, missing);
    table.has_missing_ = true;
  }
  if (type == Type::text) {
    keep_all(static_cast<const std::string_view*>(column.plain), missing, rows, cells);
    return true;
  }
  std::memcpy(cells, column.plain, rows * sizeof *cells);
  return are_all_sound({cells, rows}, missing, type);
}

/// It returns false if some id cannot be used.
bool Chunk::list_pushes(std::uint32_t type, std::size_t first_row, std::size_t rows, std::span<const Label> labels) {
  inputs_.resize(inputs_.size() + rows, {.kind = Kind::push, .target = type});
  Input* const inputs = inputs_.data() + inputs_.size() - rows;
  for (std::size_t row = 0; row < rows; ++row) inputs[row].row = first_row + row;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    inputs[row].tag = labels[row].tag;
    const Value id = labels[row].id;
    if (id.missing()) continue;
    if (!is_usable_id(id, Kind::push)) return false;
    inputs[row].id_type = Access::kind(id);
    inputs[row].id = cell(id);
  }
  return true;
}

void Chunk::append_columns(std::uint32_t type, const RecordInfo& record, std::span<const GivenColumn> columns,
                           std::size_t rows, std::span<const Label> labels) {
  Table& table = table_with_room(type, record, rows);
  table.forget_missing(table.rows_, table.rows_ + 1);
  const std::size_t text_before = text_used_;
  const std::size_t inputs_before = inputs_.size();
  const auto undo = [&] {
    table.forget_missing(table.rows_, table.rows_ + rows);
    text_used_ = text_before;
    inputs_.resize(inputs_before);
  };

  bool is_plain = true;
  try {
    for (std::size_t field = 0; is_plain && field < columns.size(); ++field)
      is_plain = fill_column(table, record, field, columns[field], rows);
    is_plain = is_plain && list_pushes(type, table.rows_, rows, labels);
  } catch (...) {
    undo();
    throw;
  }
  if (is_plain) {
    table.rows_ += rows;
    return;
  }

  undo();
  std::vector<Value> values(columns.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t field = 0; field < columns.size(); ++field) values[field] = columns[field].at(row);
    append(Kind::push, type, type, record, values, labels.empty() ? Label{} : labels[row]);
  }
}

[[gnu::noinline]] void Chunk::append_mended(Kind kind, std::uint32_t target, std::uint32_t type,
                                            const RecordInfo& record, std::span<const Value> values,
                                            const Label& label) {
  boost::container::small_vector<Value, 16> mended(values.begin(), values.end());
  std::vector<Fault> refused;
  for (std::size_t field = 0; field < values.size(); ++field) {
    const FieldInfo& info = record.fields[field];
    const bool stands_for_missing = record.reading[field].means_missing(values[field]);
    if (stands_for_missing) mended[field] = Value{};
    if (is_sound(mended[field], info.type)) continue;
    const std::optional<std::string> fault = mend(mended[field], info);
    if (!fault) continue;
    std::string message = fmt::format("field '{}' {}", info.name, *fault);
    if (stands_for_missing) message += fmt::format(" ({}), and is not marked '?'", to_string(values[field]));

    // An element of a managed context stays, so one that lacked a value would spoil results for as long.
    if (!info.optional || kind != Kind::push)
      return append_fault(kind, target, label, {Refusal::Reason::bad_field, info.name, std::move(message)});
    refused.push_back({Refusal::Reason::bad_value, info.name, std::move(message)});
    mended[field] = Value{};
  }
  append_values(kind, target, type, record, {mended.data(), mended.size()}, label, true);
  for (Fault& fault : refused) refuse_value_of_last(std::move(fault));
}

void Chunk::append_removal(std::uint32_t context, const Label& label) {
  if (!is_usable_id(label.id, Kind::remove)) return append_fault(Kind::remove, context, label, bad_id());
  inputs_.push_back(labelled(Kind::remove, context, label));
}

void Chunk::append_fault(Kind kind, std::uint32_t target, const Label& label, Fault fault) {
  Input input = labelled(kind, target, label);
  input.faulty = true;
  input.row = faults_.size();
  faults_.push_back(std::move(fault));
  inputs_.push_back(input);
}

void Chunk::append_advance(Time time) {
  inputs_.push_back({.kind = Kind::advance, .id_type = Type::time, .id = cell(time)});
}

void Chunk::append_group(const Chunk& changes, const Rules& rules) {
  const std::size_t start = inputs_.size();
  try {
    inputs_.push_back({Kind::group});
    for (const Input& input : changes.inputs()) {
      if (input.faulty) {
        append_fault(input.kind, input.target, changes.label(input), changes.fault(input));
      } else if (input.kind == Kind::remove) {
        append_removal(input.target, changes.label(input));
      } else if (input.kind == Kind::add) {
        const RecordInfo& record = *rules.contexts()[input.target].record;
        const auto type = static_cast<std::uint32_t>(&record - rules.records().data());
        append_copy(changes, input, record, type, input.target, record, type);
      }
    }
  } catch (...) {
    inputs_.resize(start);
    throw;
  }
  grouped_ += inputs_[start].row = inputs_.size() - start - 1;
}

void Chunk::append_copy(const Chunk& other, const Input& input, const RecordInfo& from, std::uint32_t from_type,
                        std::uint32_t target, const RecordInfo& to, std::uint32_t to_type) {
  boost::container::small_vector<Value, 16> values(to.fields.size());
  for (std::size_t field = 0; field < values.size(); ++field) {
    std::size_t source = field;
    if (&from != &to) {
      const auto namesake = from.places.find(to.fields[field].name);
      source = namesake != from.places.end() ? namesake->second : from.fields.size();
    }
    if (source < from.fields.size()) values[field] = other.value_of(input, from, from_type, source);
  }
  append(input.kind, target, to_type, to, {values.data(), values.size()}, other.label(input));
}

void Chunk::number_pushes(std::uint64_t& pushed) {
  for (Input& input : inputs_) {
    if (input.kind != Kind::push) continue;
    ++pushed;
    if (input.id_type != Type{}) continue;
    input.id_type = Type::integer;
    input.id = pushed;
  }
}

void Chunk::refuse(std::size_t place, Fault fault) {
  Input& input = inputs_[place];
  assert(input.kind == Kind::push && !input.faulty);
  faults_.push_back(std::move(fault));
  input.faulty = true;
  input.has_refused_values = false;
  input.row = faults_.size() - 1;
}

void Chunk::refuse_value_of_last(Fault fault) {
  Input& input = inputs_.back();
  assert(input.kind == Kind::push && fault.reason == Refusal::Reason::bad_value);
  if (input.faulty) return;
  refused_values_[inputs_.size() - 1].push_back(std::move(fault));
  input.has_refused_values = true;
}

std::span<const Fault> Chunk::refused_values(const Input& input) const {
  if (!input.has_refused_values) return {};
  return refused_values_.at(static_cast<std::size_t>(&input - inputs_.data()));
}

void Chunk::clear() {
  for (const std::uint32_t type : tables_in_use_) {
    Table& table = tables_[type];
    table.forget_missing(0, table.rows_ + 1);
    table.rows_ = table.room_ = 0;
    table.has_missing_ = false;
  }
  tables_in_use_.clear();
  inputs_.clear();
  faults_.clear();
  refused_values_.clear();
  grouped_ = text_used_ = 0;
}

}  // namespace infuse::store
