#pragma once

#include <infuse/alarm.hpp>

#include "base/values.hpp"

namespace infuse::detail {

/// What an Alarm shows, settled when it opens.
struct Episode {
  const AlarmInfo& info;
  std::vector<base::OwnedValue> owned_key;
  std::optional<Time> since;
  std::string message;
  Violation violation;
  std::vector<Value> key;  ///< Views of `owned_key`.
};

}  // namespace infuse::detail
