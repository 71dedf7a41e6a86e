#include "store/chunk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>

namespace infuse::store {
namespace {

using detail::Access;
using Kind = Input::Kind;

bool is_sound(Value value, Type type) {
  using namespace std::chrono;
  constexpr Time first = sys_days{year{0} / 1 / 1}, end = sys_days{year{10'000} / 1 / 1};
  if (Access::kind(value) != type) return false;
  if (type == Type::real) return std::isfinite(Access::real(value));
  return type != Type::time ||
         (Time{Duration{base::whole(value)}} >= first && Time{Duration{base::whole(value)}} < end);
}

/// Converts a number to the field's kind of number where nothing is lost, and otherwise says what is wrong.
std::optional<std::string> mend(Value& value, const FieldInfo& field) {
  if (value.missing()) return field.optional ? std::nullopt : std::optional<std::string>{"is missing"};
  if (field.type == Type::real && value.type() == Type::integer) {
    value = base::number(value);
  } else if (field.type == Type::integer && base::is_real(value) && base::exactly_whole(base::number(value))) {
    value = base::exactly_whole(base::number(value));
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

Fault bad_id() { return {Refusal::Reason::bad_id, {}, "it needs an id that is a text or a signed 64-bit int"}; }

}  // namespace

void Table::grow(std::size_t fields) {
  const std::size_t capacity =
      capacity_ + capacity_ / 2 + 3;  // far from a power of two, where columns share cache sets
  std::vector<std::uint64_t> cells(fields * capacity);
  for (std::size_t field = 0; field < fields && rows_ > 0; ++field)
    std::copy_n(column(field), rows_, &cells[field * capacity]);
  cells_ = std::move(cells);
  capacity_ = capacity;
  fields_ = fields;
}

inline std::uint64_t Chunk::cell(Value value) {
  if (!base::is_text(value)) return Access::word(value);
  const std::string_view text = base::text(value);
  const std::size_t size = text.size(), end = text_used_ + sizeof size + size;
  if (end > text_.size()) text_.resize(2 * end);
  std::memcpy(&text_[text_used_], &size, sizeof size);
  std::ranges::copy(text, &text_[text_used_] + sizeof size);
  return std::exchange(text_used_, end);
}

inline Input Chunk::labelled(Kind kind, std::uint32_t target, const Label& label) {
  if (kind != Kind::push && label.id.type() == Type::integer) {  // so that 7 and "7" are one id
    return {kind, false, Type::text, target, 0, cell(base::id_text(label.id)), label.tag};
  }
  return {kind, false, Access::kind(label.id), target, 0, cell(label.id), label.tag};
}

// An input is listed last, so a failed allocation leaves nothing but unused room behind.
void Chunk::append(Kind kind, std::uint32_t target, std::uint32_t type, const RecordInfo& record,
                   std::span<const Value> values, const Label& label) {
  if (!is_usable_id(label.id, kind)) return append_fault(kind, target, label, bad_id());
  if (type >= tables_.size()) tables_.resize(type + 1);
  Table& table = tables_[type];
  if (table.rows_ == table.capacity_) table.grow(values.size());
  if (table.rows_ == 0 && (tables_in_use_.empty() || tables_in_use_.back() != type)) tables_in_use_.push_back(type);

  const std::size_t row = table.rows_, stride = table.capacity_;
  if (table.has_missing() && table.missing_.size() > row * values.size())
    table.missing_.resize(row * values.size());  // of a bad record
  std::uint64_t* const cells = table.cells_.data() + row;
  const FieldInfo* const fields = record.fields.data();
  for (std::size_t field = 0; field < values.size(); ++field) {
    if (is_sound(values[field], fields[field].type)) [[likely]] {
      cells[field * stride] = cell(values[field]);
    } else if (values[field].missing() && fields[field].optional) {
      table.missing_.resize(row * values.size() + field + 1);
      table.missing_.back() = true;
    } else {
      return append_mended(kind, target, type, record, values, label);
    }
  }
  const Input input = labelled(kind, target, label);
  (inputs_.emplace_back() = input).row = row;
  ++table.rows_;
}

void Chunk::append_mended(Kind kind, std::uint32_t target, std::uint32_t type, const RecordInfo& record,
                          std::span<const Value> values, const Label& label) {
  boost::container::small_vector<Value, 16> mended(values.begin(), values.end());
  for (std::size_t field = 0; field < values.size(); ++field) {
    const FieldInfo& info = record.fields[field];
    if (is_sound(values[field], info.type)) continue;
    if (const std::optional<std::string> fault = mend(mended[field], info)) {
      return append_fault(kind, target, label,
                          {Refusal::Reason::bad_field, info.name, fmt::format("field '{}' {}", info.name, *fault)});
    }
  }
  append(kind, target, type, record, {mended.data(), mended.size()}, label);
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
    std::vector<Value> values;
    for (const Input& input : changes.inputs()) {
      if (input.faulty) {
        append_fault(input.kind, input.target, changes.label(input), changes.fault(input));
      } else if (input.kind == Kind::remove) {
        append_removal(input.target, changes.label(input));
      } else if (input.kind == Kind::add) {
        const RecordInfo& record = *rules.contexts()[input.target].record;
        const auto type = static_cast<std::uint32_t>(&record - rules.records().data());
        const Table& table = changes.table(type);
        values.assign(record.fields.size(), {});
        for (std::size_t field = 0; field < values.size(); ++field) {
          if (!table.is_missing(field, input.row))
            values[field] = changes.value(record.fields[field].type, table.column(field)[input.row]);
        }
        append(input.kind, input.target, type, record, values, changes.label(input));
      }
    }
  } catch (...) {
    inputs_.resize(start);
    throw;
  }
  grouped_ += inputs_[start].row = inputs_.size() - start - 1;
}

void Chunk::clear() {
  for (const std::uint32_t type : tables_in_use_) {
    tables_[type].rows_ = 0;
    tables_[type].missing_.clear();
  }
  tables_in_use_.clear();
  inputs_.clear();
  faults_.clear();
  grouped_ = text_used_ = 0;
}

}  // namespace infuse::store
