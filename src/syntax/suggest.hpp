#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace infuse::syntax {

/// "; did you mean 'x'?" for the known name that `misspelt` most resembles, or "" if none is close.
std::string did_you_mean(std::string_view misspelt, const std::vector<std::string_view>& known);

}  // namespace infuse::syntax
