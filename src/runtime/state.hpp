// All that a checker knows, with nothing of a plan in it. A snapshot stores this, and a reload carries it over.
//
// The standing violations are not here: new operators find them again, in one step in which every live record enters.
// After a restore they need only look around the records that were blamed.
#pragma once

#include <infuse/outcome.hpp>

#include "ops/link.hpp"
#include "store/contents.hpp"

namespace infuse::runtime {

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

  struct Candidate {
    std::uint64_t place = 0;  ///< Among those raised for the key.
    Cause cause;
  };

  std::vector<base::OwnedValue> values;
  std::optional<Time> since;
  std::uint64_t raised = 0;
  std::optional<Time> waits_from;  ///< If it is waiting to open or to close.
  std::optional<Opening> opening;  ///< If it is open.
  std::vector<Candidate> candidates;
};

struct State {
  store::Contents contents;
  Stats counts;
  std::uint64_t pushed = 0;
  std::optional<Refusal> first_refusal;
  std::map<std::string, std::vector<KeyState>> alarms;
  std::vector<Cause> disputes;  ///< The oldest first.
  store::Arrivals blamed;       ///< All that the standing violations bind.
};

/// Adds the records that are no longer live to `contents.gone`, in no order.
Cause cause_of(const Violation& violation, bool with_reason, store::Contents& contents);

/// As a raising at step 0, with those of its variables that the constraint has. Nothing if there is no such constraint.
std::optional<ops::LinkEvent> raising_of(const Cause& cause, const Rules& rules, const store::Contents& contents);

}  // namespace infuse::runtime
