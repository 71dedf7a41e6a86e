// Lines for people, from any thread.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "serve/message.hpp"

namespace infuse::serve {

class Log {
 public:
  explicit Log(std::function<void(const std::string&)> write) : write_(std::move(write)) {}

  /// Users' text in it is made safe for a terminal.
  void say(std::string_view line);

  /// Of the lines with one cause, it says at most one a minute. There must be only a few causes.
  void say_rarely(const std::string& cause, std::string_view line);

  /// The next line with this cause is said at once. It returns whether there had been any.
  bool end(const std::string& cause);

 private:
  std::mutex mutex_;
  std::function<void(const std::string&)> write_;
  std::map<std::string, Steady::time_point> last_said_;
};

}  // namespace infuse::serve
