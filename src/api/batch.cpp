#include <boost/container/small_vector.hpp>
#include <utility>

#include <infuse/batch.hpp>

#include "api/lookup.hpp"
#include "plan/plan.hpp"
#include "store/chunk.hpp"

namespace infuse {
namespace {

using api::index_of;
using Kind = store::Input::Kind;

std::span<const Value> whole_row(const RecordInfo& record, std::span<const Value> values) {
  if (values.size() == record.fields.size()) return values;
  throw UsageError(fmt::format("a {} is given {} fields, not {}", record.name, record.fields.size(), values.size()));
}

/// Values that were given by name, in the order declared.
struct Row {
  Row(const RecordInfo& record, const Fields& fields) : values(record.fields.size()) {
    const auto refuse = [this](const std::string& field, std::string message) {
      fault = {Refusal::Reason::bad_field, field, std::move(message)};
    };
    std::size_t next_place = 0;
    for (const NamedValue& given : fields) {
      const std::optional<std::size_t> place = api::given_index(record, given.name(), next_place);
      if (!place) {
        refuse(given.name(), api::not_given(record, given.name()));
      } else {
        next_place = *place + 1;
        Value& value = values[*place];
        if (!value.missing()) refuse(given.name(), fmt::format("field '{}' is given twice", given.name()));
        value = given.value();
      }
    }
  }

  boost::container::small_vector<Value, 16> values;
  std::optional<store::Fault> fault;
};

}  // namespace

Batch::Batch(const Rules& rules) : rules_(rules) {}
Batch::Batch(const Batch& other)
    : rules_(other.rules_), chunk_(other.chunk_ ? std::make_unique<store::Chunk>(*other.chunk_) : nullptr) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch::~Batch() = default;

Batch& Batch::operator=(Batch other) noexcept {
  rules_ = other.rules_;
  chunk_ = std::move(other.chunk_);
  return *this;
}

store::Chunk& Batch::chunk() {
  if (!chunk_) chunk_ = std::make_unique<store::Chunk>();
  return *chunk_;
}

Batch& Batch::push(std::string_view record, const Fields& fields, const Label& label) {
  const RecordInfo& info = api::pushable(rules_.record(record));
  Row row{info, fields};
  if (!row.fault) return push(info, {row.values.data(), row.values.size()}, label);
  chunk().append_fault(Kind::push, index_of(info, rules_.records()), label, std::move(*row.fault));
  return *this;
}

Batch& Batch::push(const RecordInfo& record, std::span<const Value> values, const Label& label) {
  const std::uint32_t type = index_of<RecordInfo>(api::pushable(record), detail::Access::program(rules_).records);
  chunk().append(Kind::push, type, type, record, whole_row(record, values), label);
  return *this;
}

Batch& Batch::add(std::string_view context, const Label& label, const Fields& fields) {
  const ContextInfo& info = api::managed(rules_.context(context));
  Row row{*info.record, fields};
  if (!row.fault) return add(info, label, {row.values.data(), row.values.size()});
  chunk().append_fault(Kind::add, index_of(info, rules_.contexts()), label, std::move(*row.fault));
  return *this;
}

Batch& Batch::add(const ContextInfo& context, const Label& label, std::span<const Value> values) {
  const std::uint32_t number = index_of(api::managed(context), rules_.contexts());
  const RecordInfo& record = *context.record;
  chunk().append(Kind::add, number, index_of(record, rules_.records()), record, whole_row(record, values), label);
  return *this;
}

Batch& Batch::remove(std::string_view context, const Label& label) {
  chunk().append_removal(index_of(api::managed(rules_.context(context)), rules_.contexts()), label);
  return *this;
}

Batch& Batch::advance(Time time) {
  chunk().append_advance(time);
  return *this;
}

Batch& Batch::refuse(Refusal::Reason reason, const Label& label, std::string message, std::string field) {
  chunk().append_fault(Kind::push, 0, label, {reason, std::move(field), std::move(message)});
  return *this;
}

Batch& Batch::refuse_value(std::string field, std::string message) {
  if (empty() || chunk().inputs().back().kind != Kind::push)
    throw UsageError("a value can be refused only right after its record was pushed");
  chunk().refuse_value_of_last({Refusal::Reason::bad_value, std::move(field), std::move(message)});
  return *this;
}

Batch& Batch::group(const Batch& changes) {
  if (&changes == this) return group(Batch{changes});
  if (&detail::Access::program(changes.rules_) != &detail::Access::program(rules_))
    throw UsageError("the group was made for other rules");
  const store::Chunk none;
  const store::Chunk& edits = changes.chunk_ ? *changes.chunk_ : none;
  if (std::ranges::any_of(edits.inputs(), [](const store::Input& input) {
        return input.kind == Kind::push || input.kind == Kind::advance;
      })) {
    throw UsageError("a group can hold only additions and removals");
  }
  chunk().append_group(edits, rules_);
  return *this;
}

Batch& Batch::push_rows(const RecordInfo& record, std::span<const Value> values, std::span<const Label> labels) {
  const std::uint32_t type = index_of(api::pushable(record), rules_.records());
  if (values.size() != labels.size() * record.fields.size())
    throw UsageError("there must be a value for each field of each row");
  if (labels.empty()) return *this;

  std::vector<store::GivenColumn> given(record.fields.size());
  for (std::size_t field = 0; field < given.size(); ++field)
    given[field] = {.values = &values[field], .stride = given.size()};
  chunk().append_columns(type, record, given, labels.size(), labels);
  return *this;
}

Batch& Batch::push_columns(const RecordInfo& record, const std::vector<Column>& columns,
                           std::span<const Label> labels) {
  const std::size_t fields = record.fields.size();
  if (columns.size() != fields) {
    throw UsageError(syntax::printable(fmt::format("{} has {}, and each needs a column; {} given", record.name,
                                                   syntax::counted(fields, "field"), columns.size())));
  }
  std::size_t rows = labels.size();
  for (const Column& column : columns) rows = std::max(rows, column.size_);
  const auto is_short = [rows](const Column& column) {
    return (column.read_ != nullptr && column.size_ < rows) ||
           (!column.missing_.empty() && column.missing_.size() < rows);
  };
  if (std::ranges::any_of(columns, is_short) || (!labels.empty() && labels.size() < rows))
    throw UsageError("the columns and the labels must all have the same length");

  // A column that cannot be copied as it is, is first made into values. A few rows at a time stay in the nearest cache.
  constexpr std::size_t rows_at_once = 512;
  const std::uint32_t type = index_of(api::pushable(record), rules_.records());
  std::vector<store::GivenColumn> given(fields);
  std::vector<std::vector<Value>> converted;
  converted.resize(fields);  // With the count in the constructor, GCC 12 for 32-bit ARM gives a false warning.
  for (std::size_t first = 0; first < rows; first += rows_at_once) {
    const std::size_t count = std::min(rows_at_once, rows - first);
    for (std::size_t field = 0; field < fields; ++field) {
      const Column& column = columns[field];
      const std::uint8_t* const missing = column.missing_.empty() ? nullptr : &column.missing_[first];
      if (column.plain_type_ == record.fields[field].type) {
        given[field] = store::GivenColumn::of_plain(column.plain_type_, column.values_, first, missing);
        continue;
      }
      converted[field].resize(count);
      if (column.read_ != nullptr) column.read_(column.values_, first, count, converted[field].data(), 1);
      given[field] = {.values = converted[field].data(), .missing = missing};
    }
    chunk().append_columns(type, record, given, count, labels.empty() ? labels : labels.subspan(first, count));
  }
  return *this;
}

Batch& Batch::refuse_change(const Label& label, std::string message, std::string field) {
  chunk().append_fault(store::Input::Kind::add, 0, label,
                       {Refusal::Reason::bad_field, std::move(field), std::move(message)});
  return *this;
}

std::size_t Batch::size() const { return chunk_ ? chunk_->size() : 0; }

void Batch::clear() {
  if (chunk_) chunk_->clear();
}

}  // namespace infuse
