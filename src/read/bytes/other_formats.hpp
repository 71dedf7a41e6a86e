// Names the formats that infuse does not read, so that their users get a way out and no advice about headers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace infuse::io {

/// Both say what the file is and what to do about it, or nothing if it may be readable.
std::optional<std::string> other_binary_format(std::string_view start);
std::optional<std::string> other_text_format(std::string_view start);

}  // namespace infuse::io
