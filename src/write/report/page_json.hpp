// How the report's page is given texts and times.
#pragma once

#include <algorithm>
#include <optional>

#include <infuse/value.hpp>

#include "syntax/json.hpp"

namespace infuse::io {

/// A string that is cut short after so many characters.
inline syntax::Json brief(std::string_view text, std::int64_t most = 300) {
  const std::string_view start = syntax::slice(text, 0, most);
  return start.size() < text.size() ? syntax::Json{std::string{start} + "…"} : syntax::Json{text};
}

inline std::int64_t milliseconds_of(Time time) {
  return std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

/// Milliseconds since 1970, or null.
inline syntax::Json json_time(std::optional<Time> time) { return time ? milliseconds_of(*time) : syntax::Json{}; }

/// The page writes each `<` as an escape of six bytes.
inline std::size_t size_in_page(const syntax::Json& json) {
  return json.text().size() + 5 * static_cast<std::size_t>(std::ranges::count(json.text(), '<')) + 1;
}

}  // namespace infuse::io
