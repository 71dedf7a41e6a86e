// The moves of the environment: `set v`, and `clear v`, which takes along whatever cannot be true without v.
#pragma once

#include <vector>

#include "adapt/symbolic/encoding.hpp"

namespace infuse::adapt {

/// A move is allowed when its variable does not have the new value yet, and the result is valid.
struct Move {
  Literal cause;
  Literals effect;  ///< Includes the cause.
};

/// The `set` and the `clear` of every sensor variable.
std::vector<Move> moves_of(const Model& model, const Encoding& encoding);

/// A warning for each sensor variable that no move can take from its initial value.
std::vector<Diagnostic> frozen_variables(const Model& model, const Encoding& encoding);

}  // namespace infuse::adapt
