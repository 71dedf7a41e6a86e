#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string>

#include <infuse/value.hpp>

namespace infuse::io {

/// Turns a column of a zone's wall-clock times into instants. In the hour that the clocks repeat, the order of the rows
/// says which pass a time belongs to.
class LocalTimes {
 public:
  /// It takes a name such as Europe/Berlin, or an offset such as +01:00. Throws UsageError for any other.
  explicit LocalTimes(std::string zone);

  /// From the time that those digits would be in UTC. If it is known to be `near` an instant, that tells the pass.
  /// Throws BadRecord for a time that the clocks skipped.
  Time instant_of(Time local, std::optional<Time> near);

  /// From now on, a time that the clocks repeated throws BadRecord too.
  void expect_no_order() { has_order_ = false; }

  /// Later rows in the same minute as the last have the same offset, and need not be shown to this.
  [[nodiscard]] bool settles_its_minute() const {
    return is_unique_ && run_before_ > 0 && last_step_ < std::chrono::minutes{30};
  }

 private:
  [[nodiscard]] Time settle(Time first, Time second) const;
  void note(Time instant);

  std::string name_;
  absl::TimeZone zone_;
  std::optional<Time> previous_;
  bool has_order_ = true;
  bool is_unique_ = false;
  int trend_ = 0;                     // below 0 if the newest rows come first
  std::uint64_t steps_in_order_ = 0;  // It counts them since the rows last went back by more than a little.

  // These count the rows that share a time, as those of several meters do.
  std::uint64_t run_ = 0;
  std::uint64_t run_before_ = 0;
  Duration last_step_{};
};

}  // namespace infuse::io
