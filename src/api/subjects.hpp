// What the rules do with a record's fields, for the readers and the report. It is not installed.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <infuse/record.hpp>

#include "language/text_keys.hpp"

namespace infuse::api {

/// A limit of a field that depends on the key alone, as `if(sensor == "oven", 300, 40)` does.
struct KeyedLimit {
  std::string field;
  std::function<Value(RecordView)> of_record;
};

/// What an alarm's constraint reads of one record type.
struct Subject {
  const RecordInfo* record;
  std::vector<std::string> key;     ///< These fields tell one source of such records from another.
  std::vector<std::string> fields;  ///< These are the others that are numbers, bools or durations.

  /// The constants that the constraint says one of those fields must stay above or below.
  std::vector<std::pair<std::string, double>> limits;
  std::vector<KeyedLimit> keyed_limits;
};

/// There is one for each record type that the alarm's violations can bind.
INFUSE_API std::vector<Subject> subjects(const Rules& rules, const AlarmInfo& alarm);

/// It rises from record to record, so it orders those that have no time.
INFUSE_API std::uint64_t arrival_of(RecordView record);

/// No field is in two of them.
INFUSE_API std::vector<language::TextKey> text_keys(const Rules& rules);

}  // namespace infuse::api
