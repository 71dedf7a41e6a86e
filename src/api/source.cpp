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
      faults.push_back(unknown("field", *name, fields));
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

}  // namespace

Feed::Feed(const std::shared_ptr<Core>& core, std::string_view record, std::span<const MemberInfo> members,
           Reader reader)
    : core_(core),
      record_(&Call { core.get() } -> rules().record(record)),
      places_(bind(*record_, members)),
      reader_(std::move(reader)) {}

Outcome Feed::give(std::optional<std::string_view> context, const void* first, std::size_t count, std::size_t stride,
                   const Label& label) const {
  const std::shared_ptr<Core> core = core_.lock();
  const Call call{core.get()};
  const Rules& rules = call->rules();
  Row row(record_->fields.size() + 1);
  Input input{context ? Input::Kind::add : Input::Kind::push, 0, label, {row.data(), record_->fields.size()}};
  if (context) {
    const ContextInfo& info = managed(rules.context(*context));
    if (info.record != record_)
      throw UsageError(fmt::format("{} holds {}, not {}", info.name, info.record->name, record_->name));
    input.target = index_of(info, rules.contexts());
  } else {
    input.target = index_of(pushable(*record_), rules.records());
  }
  std::size_t index = 0;
  return call->run(count, [&] {
    std::optional<BadField> fault;
    try {
      reader_(static_cast<const std::byte*>(first) + index * stride, places_.data(), row.data());
    } catch (const std::exception& error) {
      fault = {{}, fmt::format("a getter threw: {}", error.what())};
    } catch (...) {
      fault = {{}, "a getter threw"};
    }
    if (fault) row.back() = {};
    input.fault = fault ? &*fault : nullptr;
    input.label.id = label.id.missing() ? row.back() : label.id;
    call->intake().take({&input, 1}, index++);
  });
}

}  // namespace infuse::detail
