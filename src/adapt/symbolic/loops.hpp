// Finds a sequence of firings that begins with a given one and ends where it began.
//
// Following every firing from every assignment builds diagrams over the whole machine. This search is directed at its
// goal instead, by counterexample-guided refinement (Clarke and others, 2000):
//
//   1. Look for a loop while tracking only some variables, at first none; a rule may fire if it could for some values
//      of the rest. The search runs from both ends, so it meets early, or dries up at the end that is blocked.
//   2. No such loop means no real one. Otherwise try its rules with all variables.
//   3. If they contradict each other, track a least set of variables that shows it, and start again.
//
// Each round tracks more, so the search ends, and it is exact. The question is PSPACE-complete, but a round or two
// over the neighbourhood of one rule is the usual cost. The hard case is a machine with many states
// and few variables, where loops are long and rare. There it pays to discard, once, every configuration that firings
// cannot both come from and go on from for ever.
#pragma once

#include <optional>
#include <vector>

#include "adapt/findings.hpp"
#include "adapt/symbolic/encoding.hpp"

namespace infuse::adapt {

struct Loop {
  Assignment origin;
  Ids transitions;
};

/// A set of assignments, and the variables that it depends on.
struct Guard {
  bdd set;
  Ids support;
};

/// Is there a loop that starts with the transition `first`, from one of `origins`?
struct LoopQuestion {
  const Model& model;
  const Encoding& encoding;
  const std::vector<Guard>& guards;  ///< By transition: where it may fire on a loop.
  Id first;
  Guard origins;
  Effort effort{};
};

/// What the search throws in place of OutOfNodes, so that the user can be told to leave cycles out.
struct CycleOutOfNodes {
  Id transition;
};

class LoopSearch {
 public:
  /// `leads` has, for each transition, the assignments in which it can fire.
  LoopSearch(const Model& model, const Encoding& encoding, const std::vector<bdd>& leads);

  /// A loop that starts with the transition from one of `origins`, in all of which it must be able to fire.
  std::optional<Loop> find(Id first, const bdd& origins);

  /// The transitions of such a loop, found with every variable tracked. A sketch, which gives a shortest one, takes
  /// turns with the search of strands.hpp, at ever more effort, since either can be hopeless where the other is quick.
  [[nodiscard]] std::optional<Ids> find_by_turns(Id first, const bdd& origins) const;

  /// Spares later searches a transition that is on none of the loops they look for.
  void rule_out(Id transition) { guards_[transition] = {}; }

 private:
  std::optional<Loop> refine(Id first, const bdd& origins);
  void discard_transients();

  const Model& model_;
  const Encoding& encoding_;
  std::vector<Guard> guards_;
  bool has_discarded_ = false;
};

/// Reports every transition that is on a loop, from any assignment.
void check_cycles(const Model& model, const Encoding& encoding, const std::vector<bdd>& leads, Findings& findings);

}  // namespace infuse::adapt
