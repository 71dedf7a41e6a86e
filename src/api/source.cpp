#include <fmt/ranges.h>

#include <infuse/source.hpp>

#include "api/lookup.hpp"
#include "runtime/core.hpp"

namespace infuse::detail {
namespace {

/// A value for each field, and after them the id.
using Row = boost::container::small_vector<Value, 16>;

/// Where each member goes in a Row.
std::vector<std::size_t> bind(const RecordInfo& record, std::span<const MemberInfo> members) {
  const std::span<const FieldInfo> fields = record.fields;
  std::vector<std::size_t> places;
  std::vector<std::string> faults;
  for (const auto& [name, type] : members) {
    const auto place = static_cast<std::size_t>(std::ranges::find(fields, name, &FieldInfo::name) - fields.begin());
    if (name && place == fields.size()) {
      faults.push_back(api::not_given(record, *name));
    } else if (std::ranges::count(places, place) > 0) {
      faults.push_back(fmt::format("'{}' is bound twice", name.value_or("the id")));
    } else if (name && !converts(type, fields[place].type)) {
      faults.push_back(fmt::format("field '{}' is {}, but its member is {}", *name, base::a_name_of(fields[place].type),
                                   base::a_name_of(type)));
    } else if (!name && type != Type::text && type != Type::integer) {
      faults.push_back("an id must be a text or an int, not " + base::a_name_of(type));
    }
    places.push_back(place);
  }
  for (std::size_t place = 0; place < fields.size(); ++place) {
    if (!fields[place].optional && std::ranges::count(places, place) == 0) {
      faults.push_back(fmt::format("field '{}' is not bound", fields[place].name));
    }
  }
  if (!faults.empty()) throw UsageError(fmt::format("cannot bind {}:\n  {}", record.name, fmt::join(faults, "\n  ")));
  return places;
}

std::uint32_t holder(const Rules& rules, std::string_view context, const RecordInfo& record) {
  const ContextInfo& info = api::managed(rules.context(context));
  if (info.record != &record)
    throw UsageError(fmt::format("{} holds {}, not {}", info.name, info.record->name, record.name));
  return api::index_of(info, rules.contexts());
}

}  // namespace

struct SourceBase::Binding {
  std::weak_ptr<runtime::Core> core;
  std::vector<MemberInfo> members;
  Reader reader;

  // These follow a reload, within a call.
  Rules rules;
  const RecordInfo* record;
  std::vector<std::size_t> places;

  void follow(const Rules& current) {
    const RecordInfo& namesake = current.record(record->name);
    places = detail::bind(namesake, members);
    record = &namesake;
    rules = current;
  }
};

SourceBase::SourceBase(const std::shared_ptr<runtime::Core>& core, std::string_view record,
                       std::span<const MemberInfo> members, Reader reader) {
  const runtime::Call call{core};
  const RecordInfo& info = call->rules().record(record);
  binding_ = std::make_shared<Binding>(
      Binding{core, {members.begin(), members.end()}, std::move(reader), call->rules(), &info, bind(info, members)});
}

Outcome SourceBase::give(std::optional<std::string_view> context, const void* first, std::size_t count,
                         std::size_t stride, const Label& label) const {
  // A predicate may destroy this source while there are objects still to read.
  const std::shared_ptr<const Binding> kept = count > 1 ? binding_ : nullptr;
  const runtime::Call call{binding_ ? binding_->core.lock() : nullptr};
  Binding& binding = *binding_;
  const Rules& rules = call->rules();
  if (&Access::plans(rules) != &Access::plans(binding.rules)) binding.follow(rules);
  const RecordInfo& record = *binding.record;
  const std::uint32_t type = api::index_of(context ? record : api::pushable(record), rules.records());
  const std::uint32_t target = context ? holder(rules, *context, record) : type;
  const auto kind = context ? store::Input::Kind::add : store::Input::Kind::push;

  store::Chunk& chunk = call->spare_chunk();
  Row row(record.fields.size() + 1);
  bool read = false;
  const auto append = [&] {
    read = true;
    chunk.append(kind, target, type, record, {row.data(), record.fields.size()},
                 {label.id.missing() ? row.back() : label.id, label.tag});
  };
  const std::function<void()> use = std::cref(append);
  const auto read_one = [&](const void* object) {
    const auto refuse = [&](std::string message) {
      chunk.append_fault(kind, target, label, {Refusal::Reason::bad_field, {}, std::move(message)});
    };
    try {
      read = false;
      binding.reader(object, binding.places.data(), row.data(), use);
    } catch (const std::exception& error) {
      if (read) throw;
      refuse(fmt::format("a getter threw: {}", error.what()));
    } catch (...) {
      if (base::thread_is_cancelled()) throw;
      refuse("a getter threw");
    }
  };
  std::size_t done = 0;
  const auto read_chunk = [&]() -> const store::Chunk* {
    if (done == count) return nullptr;
    chunk.clear();
    const std::size_t end = std::min(
        count, done + (call->is_in_columns() ? call->tuning().rows_per_batch : call->tuning().inputs_per_slice));
    for (; done < end; ++done) read_one(static_cast<const std::byte*>(first) + done * stride);
    return &chunk;
  };
  return read_chunk() ? call.core().apply(chunk, std::cref(read_chunk)) : Outcome{};
}

}  // namespace infuse::detail
