#include "store/chunk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cassert>
#include <cmath>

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

/// Past the table's last row. False if some value needs more than copying.
bool Chunk::fill_columns(Table& table, const RecordInfo& record, std::span<const Value> values) {
  const std::size_t stride = record.fields.size();
  for (std::size_t field = 0; field < stride; ++field) {
    std::uint64_t* cell = table.cells_.data() + field * table.capacity_ + table.rows_;
    const auto fill = [&]<Type Of>(std::integral_constant<Type, Of>) {
      for (std::size_t i = field; i < values.size(); i += stride) {
        if (!is_sound(values[i], Of)) return false;
        *cell++ = Of == Type::text ? keep(base::text(values[i])) : Access::word(values[i]);
      }
      return true;
    };
    const auto fill_as = [&]<Type... Of>() {
      return ((record.fields[field].type == Of && fill(std::integral_constant<Type, Of>{})) || ...);
    };
    if (!fill_as
             .template operator()<Type::real, Type::text, Type::integer, Type::boolean, Type::time, Type::duration>())
      return false;
  }
  return true;
}

void Chunk::append_pushes(std::uint32_t type, const RecordInfo& record, std::span<const Value> values,
                          std::span<const Label> labels) {
  const std::size_t fields = record.fields.size();
  Table& table = table_with_room(type, record, labels.size());
  table.forget_missing(table.rows_, table.rows_ + 1);
  const std::size_t text_before = text_used_;
  if (table.declares_missing_ || !std::ranges::all_of(labels, is_number_or_none) ||
      !fill_columns(table, record, values)) {
    text_used_ = text_before;
    for (std::size_t i = 0; i < labels.size(); ++i)
      append(Kind::push, type, type, record, values.subspan(i * fields, fields), labels[i]);
    return;
  }
  for (const auto& [id, tag] : labels)
    inputs_.push_back({Kind::push, false, Access::kind(id), false, type, table.rows_++, Access::word(id), tag});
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
      const auto namesake = std::ranges::find(from.fields, to.fields[field].name, &FieldInfo::name);
      source = static_cast<std::size_t>(namesake - from.fields.begin());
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
