#include <boost/container/small_vector.hpp>
#include <utility>

#include "api/batch_contents.hpp"
#include "api/lookup.hpp"
#include "base/prefetch.hpp"
#include "base/rows.hpp"

namespace infuse {
namespace detail {

void* BatchContents::allocate(std::size_t bytes) {
  constexpr std::size_t first_block = 1024, doublings = 8;
  bytes = (bytes + alignof(Value) - 1) / alignof(Value) * alignof(Value);
  if (bytes > free_.size()) {
    if (blocks_used_ == blocks_.size()) blocks_.emplace_back(first_block << std::min(blocks_used_, doublings));
    std::vector<std::byte>& block = blocks_[blocks_used_++];
    if (block.size() < bytes) block.resize(bytes);
    free_ = block;
  }
  return std::exchange(free_, free_.subspan(bytes)).data();
}

void BatchContents::append(const Input& input) {
  auto* values = static_cast<Value*>(allocate(base::bytes_to_own(input.values, input.label.id)));
  base::prefetch_to_write(values, base::stream_lookahead, 2);
  base::prefetch_to_write(std::to_address(inputs_.end()), base::stream_lookahead);
  const Label label{base::copy_to_own(input.values, input.label.id, values), input.label.tag};
  const BadField* fault = input.fault ? faults_.emplace_back(std::make_unique<BadField>(*input.fault)).get() : nullptr;
  inputs_.emplace_back() = {input.kind, input.target, label, {values, input.values.size()}, fault};
  if (input.kind == Input::Kind::group) grouped_ += input.target;
}

void BatchContents::append(Input input, const RecordInfo& record, const Fields& fields) {
  boost::container::small_vector<Value, 16> row(record.fields.size());
  std::optional<BadField> fault;
  for (const NamedValue& given : fields) {
    const auto field = std::ranges::find(record.fields, given.name(), &FieldInfo::name);
    if (field == record.fields.end()) {
      fault = {given.name(), unknown("field", given.name(), std::span{record.fields})};
    } else if (!std::exchange(row[static_cast<std::size_t>(field - record.fields.begin())], given.value()).missing()) {
      fault = {given.name(), fmt::format("field '{}' is given twice", given.name())};
    }
  }
  input.values = {row.data(), row.size()};
  input.fault = fault ? &*fault : nullptr;
  append(input);
}

void BatchContents::clear() {
  inputs_.clear();
  faults_.clear();
  grouped_ = blocks_used_ = 0;
  free_ = {};
}

}  // namespace detail

namespace {

using detail::Input;

std::span<const Value> whole_row(const RecordInfo& record, std::span<const Value> values) {
  if (values.size() == record.fields.size()) return values;
  throw UsageError(fmt::format("a {} has {} fields, not {}", record.name, record.fields.size(), values.size()));
}

}  // namespace

Batch::Batch(const Rules& rules) : rules_(rules) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch::~Batch() = default;

Batch::Batch(const Batch& other) : rules_(other.rules_) {
  if (!other.contents_) return;
  for (const Input& input : other.contents_->inputs()) contents().append(input);
}

Batch& Batch::operator=(Batch other) noexcept {
  rules_ = other.rules_;
  contents_ = std::move(other.contents_);
  return *this;
}

detail::BatchContents& Batch::contents() {
  if (!contents_) contents_ = std::make_unique<detail::BatchContents>();
  return *contents_;
}

Batch& Batch::push(std::string_view record, const Fields& fields, const Label& label) {
  const RecordInfo& info = detail::pushable(rules_.record(record));
  contents().append({Input::Kind::push, detail::index_of(info, rules_.records()), label}, info, fields);
  return *this;
}

Batch& Batch::push(const RecordInfo& record, std::span<const Value> values, const Label& label) {
  const std::uint32_t type = detail::index_of(detail::pushable(record), rules_.records());
  contents().append({Input::Kind::push, type, label, whole_row(record, values)});
  return *this;
}

Batch& Batch::add(std::string_view context, const Label& label, const Fields& fields) {
  const ContextInfo& info = detail::managed(rules_.context(context));
  contents().append({Input::Kind::add, detail::index_of(info, rules_.contexts()), label}, *info.record, fields);
  return *this;
}

Batch& Batch::add(const ContextInfo& context, const Label& label, std::span<const Value> values) {
  const std::uint32_t number = detail::index_of(detail::managed(context), rules_.contexts());
  contents().append({Input::Kind::add, number, label, whole_row(*context.record, values)});
  return *this;
}

Batch& Batch::remove(std::string_view context, const Label& label) {
  contents().append(
      {Input::Kind::remove, detail::index_of(detail::managed(rules_.context(context)), rules_.contexts()), label});
  return *this;
}

Batch& Batch::advance(Time time) {
  contents().append({Input::Kind::advance, 0, time});
  return *this;
}

Batch& Batch::group(const Batch& changes) {
  if (&detail::Access::program(changes.rules_) != &detail::Access::program(rules_)) {
    throw UsageError("the group was made for other rules");
  }
  std::vector<Input> edits;
  for (const Input& input : changes.contents_ ? changes.contents_->inputs() : std::span<const Input>{}) {
    if (input.kind == Input::Kind::push || input.kind == Input::Kind::advance) {
      throw UsageError("a group can hold only additions and removals");
    }
    if (input.kind != Input::Kind::group) edits.push_back(input);
  }
  contents().append({Input::Kind::group, static_cast<std::uint32_t>(edits.size())});
  for (const Input& edit : edits) contents().append(edit);
  return *this;
}

std::size_t Batch::size() const { return contents_ ? contents_->size() : 0; }

void Batch::clear() {
  if (contents_) contents_->clear();
}

}  // namespace infuse
