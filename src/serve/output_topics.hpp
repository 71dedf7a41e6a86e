// The topics that the server publishes on.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <infuse/value.hpp>

namespace infuse::serve {

class OutputTopics {
 public:
  /// Throws UsageError unless the prefix can start a topic.
  explicit OutputTopics(std::string prefix);

  // The name and the key are one level each, whatever is in them. An empty key has no level.
  [[nodiscard]] std::string alarm(std::string_view name, std::span<const Value> key) const;
  [[nodiscard]] std::string clean(std::string_view record, std::span<const Value> key) const;
  [[nodiscard]] std::string dropped(std::string_view record, std::span<const Value> key) const;
  [[nodiscard]] std::string machine(std::string_view name, std::span<const Value> key) const;

  [[nodiscard]] std::string refused() const { return prefix_ + "/refused"; }
  [[nodiscard]] std::string status() const { return prefix_ + "/status"; }

  /// These cover the alarms and the machines.
  [[nodiscard]] std::vector<std::string> retained_filters() const;

  /// Whether the topic is one of these. A filter is, if it can match no others.
  [[nodiscard]] bool has(std::string_view topic) const;

  [[nodiscard]] const std::string& prefix() const { return prefix_; }

 private:
  [[nodiscard]] std::string topic(std::string_view kind, std::string_view name, std::span<const Value> key) const;

  std::string prefix_;
};

}  // namespace infuse::serve
