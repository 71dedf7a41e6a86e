// Takes a device that has gone for good out of a checker's state.
#pragma once

#include "state/state.hpp"

namespace infuse::state {

/// All that has this value in a field of this name.
struct Device {
  std::string_view field;
  Value value;

  [[nodiscard]] bool is_key_of(const AlarmInfo& alarm, std::span<const Value> key) const;
};

/// Throws UsageError unless some record type has the field, with a type that the value can have.
void require_field_of(const Device& device, const Rules& rules);

/// It returns a refusal for each of the device's records that had no verdict yet.
std::vector<Refusal> retire(const Device& device, State& state, const Rules& rules);

}  // namespace infuse::state
