#pragma once

#include "state/state.hpp"

namespace infuse::state {

/// Sets a state's clock back to this time. It takes out the pushed records that are ahead of that, and returns a
/// refusal for each of them.
std::vector<Refusal> set_clock_back(State& state, Time time, const language::Program& program);

}  // namespace infuse::state
