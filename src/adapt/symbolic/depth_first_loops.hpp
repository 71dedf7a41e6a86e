// A second way to a loop, for many states that share few variables: there the unions of a breadth-first search outgrow
// any budget, while the set of one single path stays small.
//
// A path grows from the given firing, depth first, at whichever end has fewer firings that can join it. Most paths are
// soon stuck at one of them. None visits a configuration twice, so the search ends, and it is exact.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "adapt/symbolic/loops.hpp"

namespace infuse::adapt {

class DepthFirstLoops {
 public:
  /// Keeps a reference to the question.
  explicit DepthFirstLoops(const LoopQuestion& question);

  /// The transitions of some loop, the question's own first.
  std::optional<Ids> loop() &&;

 private:
  /// A firing that can join the path, and the assignments from which the longer path can then be fired.
  struct Growth {
    Id transition;
    bdd origins;
  };

  struct Choice {
    bool at_front;
    std::vector<Growth> untried;
  };

  [[nodiscard]] Choice choice_for(const bdd& origins) const;
  [[nodiscard]] bdd without_repeats(bdd origins, bool at_front) const;
  [[nodiscard]] bool closes(const bdd& origins) const;
  /// What the firings from one place on the path up to another leave written.
  [[nodiscard]] Literals effect(std::size_t from, std::size_t to) const;
  /// The state before the firing at a place, or after the last.
  [[nodiscard]] Id state_at(std::size_t place) const;

  const LoopQuestion& question_;
  const Model& model_;
  const Encoding& encoding_;
  std::deque<Id> path_;
};

}  // namespace infuse::adapt
