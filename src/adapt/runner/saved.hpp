// A runner's state as bytes: a signature, one byte of version, a protobuf message, and the XXH64 of all that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <infuse/adapt.hpp>

namespace infuse::adapt {

/// All by name, so that it outlives edits of the machine.
struct Saved {
  struct Hold {
    std::string rule;
    Runner::Time due;
  };

  std::string machine;
  std::string state;
  std::vector<VariableValue> values;
  std::optional<Runner::Time> clock;
  std::vector<Hold> holds;
  std::vector<std::string> broken;  ///< The texts of what has been reported as false.
};

std::string encode(const Saved& saved);

/// Both throw SnapshotError.
Saved decode(std::string_view bytes);
[[noreturn]] void refuse_saved(std::string_view why);

}  // namespace infuse::adapt
