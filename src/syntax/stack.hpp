#pragma once

#include <functional>

namespace infuse::syntax {

/// Runs work that recurses over a formula, which at the limits of nesting takes more stack than a small thread has.
/// Only there does it wait for a thread of its own.
void with_deep_stack(const std::function<void()>& work);

}  // namespace infuse::syntax
