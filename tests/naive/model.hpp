// The manual, run literally: every constraint in full after every step.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "naive/scenario.hpp"

namespace naive {

/// It sorts as events must: by constraint, then by its records' arrival.
struct Violation {
  std::size_t constraint = 0;
  std::vector<std::uint64_t> arrivals;
  std::vector<std::size_t> variables;

  auto operator<=>(const Violation&) const = default;
};

struct Step {
  std::optional<std::int64_t> instant;
  std::set<Violation> violations;
  std::set<Violation> doubts = {};  ///< The bindings of the leading `forall`s that are in doubt.
  std::set<Violation> passes = {};  ///< The tests that have now turned out true, each with its record.
};

struct Verdict {
  std::string kind;
  std::size_t steps = 0;  ///< Before it.
  std::optional<std::int64_t> instant;
  std::uint64_t arrival = 0;
  std::optional<Violation> cause;

  bool operator==(const Verdict&) const = default;
};

/// What each test made of each record that it judged, by arrival and constraint. Nothing stands for unknown.
using Outcomes = std::map<std::pair<std::uint64_t, std::size_t>, std::optional<bool>>;

struct Run {
  std::vector<Step> steps;
  std::vector<Verdict> verdicts;
  Outcomes outcomes;
  bool doubts_an_overflow = false;  ///< The manual leaves open whether such a binding is in doubt.
  std::optional<std::int64_t> first_clock;
  std::optional<std::int64_t> last_clock;
  std::map<std::uint64_t, std::uint64_t> arrivals;  ///< By serial. They differ where `reorder` sorts the records.
  std::vector<std::shared_ptr<const Row>> rows;     ///< By arrival, with their computed fields.

  /// After each call, a draining or a settling included: how many steps and refusals there have been.
  std::vector<std::pair<std::size_t, std::size_t>> calls;
};

Run run(const Scenario& scenario);

/// The next instant at which anything can happen in a scenario: a multiple of half a second, or a microsecond later.
inline std::int64_t instant_after(std::int64_t time) { return time % 500'000 == 0 ? time + 1 : time - 1 + 500'000; }

/// The number of a checked value's flag.
int flag_of(const Row& row, Field field, const Scenario& scenario, const Outcomes& outcomes);

}  // namespace naive
