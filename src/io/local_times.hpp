#pragma once

#include <cctz/time_zone.h>

#include <cstdint>
#include <optional>
#include <string>

#include <infuse/value.hpp>

namespace infuse::io {

/// Turns a column of a zone's wall-clock times into instants. In the hour that the clocks repeat, the order of the rows
/// says which pass a time belongs to.
class LocalTimes {
 public:
  /// From a name such as Europe/Berlin, or an offset such as +01:00. Throws UsageError for any other.
  explicit LocalTimes(std::string zone);

  /// From the time that those digits would be in UTC. Throws BadRecord for one that the clocks skipped.
  Time instant_of(Time local);

  /// Later rows in the same minute as the last have the same offset, and need not be shown to this.
  [[nodiscard]] bool settles_its_minute() const {
    return is_unique_ && run_before_ > 0 && last_step_ < std::chrono::minutes{30};
  }

 private:
  [[nodiscard]] Time settle(Time first, Time second) const;
  void note(Time instant);

  std::string name_;
  cctz::time_zone zone_;
  std::optional<Time> previous_;
  bool is_unique_ = false;
  int trend_ = 0;  // below 0 if the newest rows come first

  // Rows that share a time, as those of several meters do.
  std::uint64_t run_ = 0;
  std::uint64_t run_before_ = 0;
  Duration last_step_{};
};

}  // namespace infuse::io
