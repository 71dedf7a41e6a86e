// What the rule file and the options together say about reading one field. The options win.
#pragma once

#include <infuse/read.hpp>

namespace infuse::io {

/// What `--map` gives for a field or for `@id`, or null.
const std::string* mapped(const RecordInfo& record, const std::string& field, const ReadOptions& options);

/// The names to look for, in turn. The field's own is the last, unless `--map` gives another.
std::vector<std::string> names_wanted(const RecordInfo& record, std::size_t field, const ReadOptions& options);

/// The options for times, and the words for missing that hold for every field, as they apply to this one.
FieldReading reading_by(const ReadOptions& options, const FieldInfo& field, FieldReading declared = {});

/// As that, with all that is said about this very field.
FieldReading reading_of(const RecordInfo& record, std::size_t field, const ReadOptions& options);

/// Throws UsageError if `--map` or `--missing` names a field that these rules do not read.
void check_field_names(const ReadOptions& options, const Rules& rules);

}  // namespace infuse::io
