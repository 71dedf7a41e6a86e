#pragma once

#include <algorithm>
#include <string_view>

#include <infuse/rules.hpp>

namespace infuse::python {

/// What a table or a file holds: records to push, or the elements of a managed context.
struct SourceKind {
  /// An empty name is that of a file whose records say their own types.
  SourceKind(const Rules& rules, std::string_view name) {
    const auto found = std::ranges::find(rules.contexts(), name, &ContextInfo::name);
    if (found != rules.contexts().end() && found->managed) {
      context = &*found;
      record = found->record;
    } else if (!name.empty()) {
      record = &rules.record(name);
    }
  }

  const RecordInfo* record = nullptr;
  const ContextInfo* context = nullptr;
};

}  // namespace infuse::python
