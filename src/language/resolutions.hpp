#pragma once

#include "language/symbols.hpp"

namespace infuse::language {

// These check a declaration that names the constraint or the record type of that number, and add it to the program.
void add_resolution(const Declaration& declaration, std::uint32_t constraint, Program& program, syntax::Report& report);
void add_hold(const Declaration& declaration, std::uint32_t type, Symbols& symbols, syntax::Report& report);

/// Once the contexts are all there.
void add_views(Program& program);

}  // namespace infuse::language
