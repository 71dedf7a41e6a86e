// All that a checker knows, with nothing of a plan in it. A snapshot stores this, and a reload carries it over.
//
// The standing violations are not here: new operators find them again, in one step in which every live record enters.
// After a restore they need only look around the records that were blamed.
#pragma once

#include <infuse/outcome.hpp>

#include "ops/link.hpp"
#include "state/contents.hpp"
#include "state/coverage.hpp"

namespace infuse::state {

/// A violation, by names and arrivals.
struct Cause {
  struct Bound {
    std::string variable;
    std::uint64_t namesakes = 0;  ///< Among the quantifiers before it.
    std::uint64_t arrival = 0;
  };

  std::string constraint;
  std::vector<Bound> link;
  std::optional<std::string> reason;  ///< Unless the records alone give it again.
};

/// One alarm, for one key.
struct KeyState {
  struct Opening {
    std::string message;
    Cause cause;
  };

  /// A standing violation of a key that waits to open. There can be millions, so only a hash names it.
  struct Rank {
    std::uint64_t link = 0;   ///< See `link_hash`.
    std::uint64_t place = 0;  ///< This is its place among those raised for the key.
  };

  /// Such a violation's reason, if the records alone do not give it again.
  struct Reason {
    std::uint64_t link = 0;
    std::string text;
  };

  /// Version 1 of the snapshot has this in place of those two.
  struct Candidate {
    std::uint64_t place = 0;
    Cause cause;
  };

  std::vector<base::OwnedValue> values;
  std::optional<Time> since;
  std::uint64_t raised = 0;
  std::optional<Time> waits_from;  ///< If it is waiting to open or to close.
  std::optional<Opening> opening;  ///< If it is open.
  std::vector<Candidate> candidates;

  std::optional<bool> is_failing = std::nullopt;
  std::optional<Opening> last_seen = std::nullopt;         ///< If it is not open yet, and fails only by being in doubt.
  std::optional<AlarmEvent::Cause> ending = std::nullopt;  ///< Why it last stopped failing.
  std::vector<Rank> ranks = {};
  std::vector<Reason> reasons = {};
};

/// A time in which nobody was listening, so that no device could be heard.
struct Absence {
  Time from;
  Time to;
};

/// A record that was dropped while it waited for the records after it, and whose verdict is still to be given.
struct EarlyDrop {
  std::uint64_t arrival = 0;
  Cause cause;
};

struct State {
  Contents contents;
  Stats counts;
  std::uint64_t pushed = 0;
  std::optional<Refusal> first_refusal;
  std::map<std::string, std::vector<KeyState>> alarms;
  std::vector<Cause> disputes;  ///< The oldest first.
  Arrivals blamed;              ///< All that the standing violations and the bindings in doubt bind.
  std::vector<Absence> absences = {};
  std::optional<bool> awaits_first_clock = std::nullopt;  ///< Everything before the first time counts as an absence.
  std::vector<EarlyDrop> early_drops = {};

  // A reload carries these over, and a snapshot leaves them out.
  bool blames_doubts = true;  ///< It is false for a snapshot of version 1.
  TooLate too_late = {};
  Coverage coverage = {};
  window::LiveTimes live_times = {};
};

/// Adds the records that are no longer live to `contents.gone`, in no order.
Cause cause_of(const Violation& violation, bool with_reason, Contents& contents);

/// Adds one bound variable to the hash of a link, which starts at 0. Snapshots hold such hashes, so it cannot change.
std::uint64_t link_hash(std::uint64_t so_far, std::string_view variable, std::uint64_t arrival);

/// As a raising at step 0, with those of its variables that the constraint has. Nothing if there is no such constraint.
std::optional<ops::LinkEvent> raising_of(const Cause& cause, const Rules& rules, const Contents& contents);

}  // namespace infuse::state
