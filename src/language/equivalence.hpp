// Whether a declaration means the same in two programs, whatever its place there and the places of all that it names.
#pragma once

#include "language/program.hpp"

namespace infuse::language {

/// Each is false if either program lacks that name.
bool is_same_context(std::string_view name, const Program& a, const Program& b);
bool is_same_constraint(std::string_view name, const Program& a, const Program& b);

/// Of an alarm, only the name of its constraint and its `per` count.
bool has_same_keys(std::string_view alarm, const Program& a, const Program& b);

}  // namespace infuse::language
