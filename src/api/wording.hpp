// Wording that the library's `<<` and the command's text have in common. It is not installed.
#pragma once

#include <string>

#include <infuse/alarm.hpp>

namespace infuse::api {

/// ` (expired)`, or nothing for an alarm that recovered.
inline std::string unusual_cause(const AlarmEvent& event) {
  if (!event.cause || event.cause == AlarmEvent::Cause::recovered) return "";
  return std::string{" ("}.append(name_of(*event.cause)).append(")");
}

}  // namespace infuse::api
