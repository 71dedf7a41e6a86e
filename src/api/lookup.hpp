// The names that an application gives, resolved against its rules. Each mistake is a UsageError.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string_view>

#include <infuse/rules.hpp>

#include "syntax/text.hpp"

namespace infuse::api {

template <typename Info>
std::string unknown(std::string_view kind, std::string_view name, std::span<const Info> known) {
  std::vector<std::string_view> names(known.size());
  std::ranges::transform(known, names.begin(), &Info::name);
  return syntax::printable(fmt::format("unknown {} '{}'{}", kind, name, syntax::did_you_mean(name, names)));
}

template <typename Info>
std::size_t index_of(std::string_view kind, std::string_view name, std::span<const Info> known) {
  const auto found = std::ranges::find(known, name, &Info::name);
  if (found == known.end()) throw UsageError(unknown(kind, name, known));
  return static_cast<std::size_t>(found - known.begin());
}

/// It gives the place of a given or a computed field among an element's values.
inline std::size_t readable_index(const RecordInfo& record, std::string_view name) {
  const auto known = record.places.find(name);
  if (known == record.places.end()) throw UsageError(unknown("field", name, std::span{record.fields}));
  return known->second;
}

/// It gives the place of a field that the application gives, if there is one. Looking at `likely` first saves a search.
inline std::optional<std::size_t> given_index(const RecordInfo& record, std::string_view name, std::size_t likely) {
  if (likely < record.fields.size() && record.fields[likely].name == name) return likely;
  const auto known = record.places.find(name);
  if (known == record.places.end() || known->second >= record.fields.size()) return std::nullopt;
  return known->second;
}

/// Why a name is none of the fields that the application gives.
inline std::string not_given(const RecordInfo& record, std::string_view name) {
  if (std::ranges::count(record.computed, name, &FieldInfo::name) == 0)
    return unknown("field", name, std::span{record.fields});
  return syntax::printable(fmt::format("field '{}' is computed by the rules, and cannot be given", name));
}

/// Out of line, so that the checks on a record's way in stay small.
[[noreturn, gnu::noinline]] inline void misuse(fmt::format_string<const std::string&> format, const std::string& name) {
  throw UsageError(fmt::format(format, name));
}

template <typename Info>
std::uint32_t index_of(const Info& info, std::span<const Info> known) {
  if (std::less{}(&info, known.data()) || !std::less{}(&info, known.data() + known.size())) {
    misuse("'{}' belongs to other rules", info.name);
  }
  return static_cast<std::uint32_t>(&info - known.data());
}

inline const RecordInfo& pushable(const RecordInfo& record) {
  if (!record.fed)
    misuse("a {} cannot be pushed, because it feeds no context and no variable ranges over it", record.name);
  return record;
}

inline const ContextInfo& managed(const ContextInfo& context) {
  if (!context.managed) misuse("{} is not a managed context; push its records", context.name);
  return context;
}

}  // namespace infuse::api
