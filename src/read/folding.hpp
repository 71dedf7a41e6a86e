#pragma once

#include <string>
#include <string_view>

namespace infuse::io {

/// One spelling for all texts that differ only in case, in the blanks around them, or in their Unicode form.
std::string folded(std::string_view text);

/// As that, and without spaces and punctuation. Names that are alike in this can be taken for one another.
std::string letters_and_digits(std::string_view name);

}  // namespace infuse::io
