// For the readers that ship with infuse. Like all in `detail`, it may change in any release.
#pragma once

#include <set>
#include <string>
#include <vector>

#include <infuse/rules.hpp>

namespace infuse::detail {

/// Whether the value is one of those that follow the field's `missing`.
INFUSE_API bool stands_for_missing(Value value, const FieldReading& reading);

/// All the numbers for which that holds.
INFUSE_API std::vector<double> numbers_for_missing(const FieldReading& reading);

/// Text fields whose exact spelling matters, because the rules group by them or compare them with one another.
struct TextKey {
  std::set<std::string> fields;    ///< These are the names of given fields, of any record type.
  std::set<std::string> literals;  ///< These are the texts that the rules compare them with.
};

/// No field is in two of them.
INFUSE_API std::vector<TextKey> text_keys(const Rules& rules);

}  // namespace infuse::detail
