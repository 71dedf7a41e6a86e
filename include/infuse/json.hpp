// Results as JSON, as the command's `--format json` writes them. Link with `infuse::write`.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <infuse/outcome.hpp>

namespace infuse {

/// Where a record came from.
struct Location {
  std::string file;
  std::uint64_t line = 0;
};

struct JsonOptions {
  /// Adds the messages and the reasons, and each record's file and line if `locate` is given.
  bool details = false;

  /// Says where the record of a tag came from. A refusal has its file and line if this is given.
  std::function<Location(std::uint64_t tag)> locate = nullptr;
};

// Each of these gives one object, on one line and with no line end.
INFUSE_API std::string to_json(const Event& event, const JsonOptions& options = {});
INFUSE_API std::string to_json(const AlarmEvent& event, const JsonOptions& options = {});
INFUSE_API std::string to_json(const Verdict& verdict, const JsonOptions& options = {});
INFUSE_API std::string to_json(const Refusal& refusal, const JsonOptions& options = {});

/// A time is a string in ISO 8601, a duration is a number of seconds, and a missing value is `null`.
INFUSE_API std::string to_json(Value value);

}  // namespace infuse
