// What the rules do with a record's fields, for the readers and the report. It is not installed.
#pragma once

#include <string>
#include <vector>

#include <infuse/rules.hpp>

#include "language/text_keys.hpp"

namespace infuse::api {

/// What an alarm's constraint reads of one record type.
struct Subject {
  const RecordInfo* record;
  std::vector<std::string> key;     ///< These fields tell one source of such records from another.
  std::vector<std::string> fields;  ///< These are the others that are numbers, bools or durations.

  bool operator==(const Subject&) const = default;
};

/// There is one for each record type that the alarm's violations can bind.
INFUSE_API std::vector<Subject> subjects(const Rules& rules, const AlarmInfo& alarm);

/// No field is in two of them.
INFUSE_API std::vector<language::TextKey> text_keys(const Rules& rules);

}  // namespace infuse::api
