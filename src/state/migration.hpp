#pragma once

#include "state/state.hpp"
#include "store/store.hpp"

namespace infuse::state {

/// Leaves in a state what the new rules can go on with, and makes its records anew in their stores. Returns the names
/// of the contexts and series terms that will have only a part of their history. Throws UsageError if a record cannot
/// be carried over.
std::vector<std::string> migrate(State& state, const Rules& from, const Rules& to, store::Stores& stores);

}  // namespace infuse::state
