#pragma once

#include "language/expr.hpp"

namespace infuse::language {

/// What the application gives a constant in place of `declared`. A text is read as the constant's type, and one kind of
/// number stands for the other. Throws UsageError for anything else.
Expr overridden(const Expr& declared, const NamedValue& setting);

}  // namespace infuse::language
