// What the stores and the timeline hold, with nothing of a plan in it: things go by name, and records by their arrival.
//
// Most of the contexts' members are left out, since a live record's fields, time and fate say where it belongs.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/element.hpp"
#include "series/saved.hpp"
#include "window/departure_log.hpp"
#include "window/jump_guard.hpp"

namespace infuse::state {

/// Rising.
using Arrivals = std::vector<std::uint64_t>;

struct Contents {
  /// What one `previous` remembers.
  struct LastValues {
    std::string record;
    std::vector<std::string> per;
    std::optional<Duration> within;
    Arrivals members;
    std::optional<window::DepartureLog::Saved> forgotten = std::nullopt;
  };

  struct Hold {
    std::uint64_t arrival = 0;
    Time due;
  };

  struct Change {
    std::string context;
    std::string id;
    std::uint64_t tag = 0;
    base::Element* added = nullptr;
  };

  /// A record or a group that the clock has not reached.
  struct Waiting {
    Time time;
    base::Element* record = nullptr;
    std::vector<Change> group;
  };

  std::optional<Time> clock;
  std::optional<Time> newest;
  base::OwnedValue mover;
  std::uint64_t arrivals = 0;

  std::vector<base::Element*> live;  ///< They are ordered by arrival.
  std::vector<base::Element*> gone;  ///< Only an alarm or a dispute still names these. They are in order too.

  /// Of the managed contexts, and of those `passed` ones in whose `keep last` a withdrawal can leave a gap.
  std::map<std::string, Arrivals> members;
  std::vector<LastValues> last_values;
  std::vector<Hold> holds;  ///< They are ordered by arrival.
  std::vector<Waiting> waiting;

  // These wait for later records to show whether their times are right, and are in the order that they came.
  std::vector<base::Element*> suspects = {};
  std::vector<base::Element*> far_behind = {};
  std::optional<window::JumpGuard::History> history = std::nullopt;

  std::map<std::string, window::DepartureLog::Saved> departures = {};
  std::vector<std::string> filled = {};  ///< The managed contexts that someone has filled.

  std::vector<series::SavedTable> series = {};
  std::vector<series::SavedWait> look_aheads = {};  ///< They are ordered by arrival, and their records are live.

  /// Null if it is not among them.
  static base::Element* find(std::span<base::Element* const> elements, std::uint64_t arrival) {
    const auto place = std::ranges::lower_bound(elements, arrival, {}, &base::Element::arrival);
    return place != elements.end() && (*place)->arrival == arrival ? *place : nullptr;
  }
};

}  // namespace infuse::state
