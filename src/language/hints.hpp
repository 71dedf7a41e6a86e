// What people bring from other languages, and how it is said in this one.
#pragma once

#include <string>
#include <string_view>

namespace infuse::language {

/// It gives a hint for a fault of syntax between these two texts, or nothing if there is none.
std::string syntax_hint(std::string_view before, std::string_view after);

/// For a name that is neither declared nor built in. Empty if there is none.
std::string_view name_hint(std::string_view name);

}  // namespace infuse::language
