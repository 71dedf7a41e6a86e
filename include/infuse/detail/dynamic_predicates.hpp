// For the Python package. Like all in `detail`, it may change in any release.
#pragma once

#include <infuse/predicates.hpp>

namespace infuse::detail {

/// Defines a predicate that takes whatever parameters the rules declare.
INFUSE_API void define_for_any(Predicates& predicates, std::string name,
                               std::function<bool(std::span<const Argument>)> call);

}  // namespace infuse::detail
