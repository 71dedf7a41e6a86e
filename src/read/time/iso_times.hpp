// The commonest forms of a time, read with no search for their format.
#pragma once

#include <optional>
#include <string_view>

#include <infuse/value.hpp>

namespace infuse::io {

struct IsoTime {
  Time time;  // with no offset, as if in UTC
  bool has_offset = false;
};

/// `YYYY-MM-DD HH:MM`, perhaps with seconds, a fraction, and `Z` or `+HH:MM`. It gives nothing for any other text.
std::optional<IsoTime> parse_plain_iso(std::string_view text);

}  // namespace infuse::io
