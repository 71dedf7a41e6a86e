// What is open now, for the threads that show it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <infuse/alarm.hpp>

namespace infuse::serve {

struct OpenAlarm {
  std::string topic;
  std::string name = {};
  std::string severity = {};
  std::string key = {};  ///< It is for people.
  std::string message = {};
  std::string reason = {};
  std::optional<Time> since = std::nullopt;
  std::string event = {};  ///< This is its opening, as JSON.
  std::string alert = {};  ///< This is for Alertmanager.
};

using SharedAlarm = std::shared_ptr<const OpenAlarm>;

/// Any thread may call it.
class Board {
 public:
  /// A null alarm closes the one that has the topic.
  void set(const std::string& topic, const SharedAlarm& alarm);

  /// The newest comes first.
  [[nodiscard]] std::vector<SharedAlarm> alarms() const;

  /// These are sentences about what is going unchecked.
  void set_warnings(std::vector<std::string> warnings);
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, SharedAlarm> alarms_;
  std::vector<std::string> warnings_;
};

}  // namespace infuse::serve
