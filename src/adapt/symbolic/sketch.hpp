// Step 1 of the search in loops.hpp: a loop that is possible as far as the tracked variables can tell.
//
// A set here holds pairs of an origin and a current assignment. They differ only in variables that actions write, which
// have a second level for the origin's value. Two breadth-first searches, one from after the first firing and one
// backwards from before it, stop at the first pair that they share.
#pragma once

#include <optional>
#include <vector>

#include "adapt/symbolic/loops.hpp"

namespace infuse::adapt {

/// The transitions of such a loop, `first` first. `tracked` is sorted.
std::optional<Ids> sketch_loop(const Model& model, const Encoding& encoding, const std::vector<Guard>& guards,
                               const Ids& tracked, Id first, const Guard& origins);

}  // namespace infuse::adapt
