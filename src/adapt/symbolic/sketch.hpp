// Step 1 of the search in loops.hpp: a loop that is possible as far as the tracked variables can tell.
//
// A set here holds pairs of an origin and a current assignment. They differ only in variables that actions write, which
// have a second level for the origin's value. Two breadth-first searches, one from after the first firing and one
// backwards from before it, stop at the first pair that they share.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "adapt/symbolic/loops.hpp"

namespace infuse::adapt {

class Sketch {
 public:
  /// Keeps a reference to the question.
  Sketch(const LoopQuestion& question, Ids tracked);

  /// The transitions of a shortest such loop.
  std::optional<Ids> loop() &&;

 private:
  /// One of the two searches.
  struct Front {
    /// The cheaper front goes next; between equals, the one that has gone less far.
    [[nodiscard]] auto cost() const { return std::pair{layers.back().size(), layers.size()}; }

    bool forwards;
    std::vector<std::map<Id, bdd>> layers{};  // by distance, then by state: what was first seen there
    std::unordered_map<Id, bdd> seen{};
  };

  void advance(Front& front);
  Ids retrace(const Front& front, Id state, bdd set);
  [[nodiscard]] const Ids& edges(Id state, bool forwards) const;
  [[nodiscard]] Id end_of(Id transition, bool forwards) const;
  bdd cross(Id transition, bool forwards, const bdd& set);
  [[nodiscard]] bdd blurred(const Guard& guard) const;
  [[nodiscard]] bdd at_origin(Id variable) const;

  const LoopQuestion& question_;
  const Model& model_;
  const Encoding& encoding_;
  Ids tracked_;
  bdd levels_ = bddtrue;  // all that a pair has values for
  std::unordered_map<Id, bdd> blurred_guards_;
  Front out_{.forwards = true};
  Front back_{.forwards = false};
};

}  // namespace infuse::adapt
