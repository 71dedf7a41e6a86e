#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include <infuse/predicates.hpp>

namespace infuse {

/// How a constraint is evaluated. All find the same violations.
enum class Engine : std::uint8_t {
  automatic,  ///< An indexed join for each constraint that suits one, and `infuse` for the rest.
  ecc,        ///< Everything anew, on one thread.
  con_c,      ///< Everything anew, concurrently.
  pcc,        ///< It checks only what changed, on one thread.
  infuse,     ///< It checks only what changed, concurrently.
};

/// Which steps of one call the paper's engines check together. A join always goes step by step.
enum class Schedule : std::uint8_t { immediate, geas, arranged };

/// What one step is.
enum class Steps : std::uint8_t {
  record,  ///< A record enters all its contexts at once.
  change,  ///< Each single entry or exit, as in the paper.
};

/// It is less than a year, so that a mistyped year is noticed.
constexpr Duration default_max_jump = std::chrono::days{300};

struct Options {
  // These change the speed.
  Engine engine = Engine::automatic;
  Schedule schedule = Schedule::immediate;  ///< Under `immediate`, every event is exact.
  std::size_t threads = 0;                  ///< It uses at most this many; 0 is every core, and 1 starts no thread.

  // These change the results.
  Steps steps = Steps::record;

  /// Runs this far behind the newest time seen, so that records which are out of order by no more are sorted.
  Duration reorder = Duration::zero();

  /// A record that would move the clock further than this is suspect, and waits for the records after it. It is refused
  /// if they go on from the old time, and checked if they go on from its time. `std::nullopt` believes every time.
  std::optional<Duration> max_jump = default_max_jump;

  /// Refuses a record that would make more than this many live.
  std::optional<std::size_t> max_elements = std::nullopt;

  Predicates predicates = {};

  /// A step that would leave more than this many violations standing throws TooManyViolations.
  std::optional<std::size_t> max_violations = 2'000'000;

  /// Called often during a long call, from any thread and from several at once. It ends the call by throwing.
  std::function<void()> interrupt = nullptr;

  /// A constraint that has an alarm gives its raisings and clearings too, and not only the alarm's events.
  bool all_violations = false;

  /// Records that pass get their verdicts delivered too, and not only those that are dropped or withdrawn.
  bool all_verdicts = false;

  /// Only `advance` moves the clock. A record that is ahead of it waits until its time, and one that is ahead by more
  /// than `max_jump` is refused. The default of `max_jump` then stands for a minute.
  bool application_clock = false;

  /// One verdict may stand for several records that passed alike, which is far quicker. See `Verdict::followers`.
  bool group_verdicts = false;
};

}  // namespace infuse
