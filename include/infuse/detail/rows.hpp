// For the readers that ship with infuse. Like all in `detail`, it may change in any release.
#pragma once

#include <span>

#include <infuse/batch.hpp>

namespace infuse::detail {

/// As `Batch::push` for each label, with the records' values one after another. It checks and stores a column at a
/// time.
INFUSE_API void push_rows(Batch& batch, const RecordInfo& record, std::span<const Value> values,
                          std::span<const Label> labels);

}  // namespace infuse::detail
