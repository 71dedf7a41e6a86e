#include "syntax/units.hpp"

#include <cmath>

#include "syntax/numbers.hpp"
#include "syntax/text.hpp"

namespace infuse::syntax {

namespace {

std::optional<std::chrono::microseconds> rounded(std::chrono::duration<double, std::micro> exact) {
  if (!(std::abs(exact.count()) <= static_cast<double>(max_duration.count()))) return std::nullopt;
  return std::chrono::round<std::chrono::microseconds>(exact);
}

}  // namespace

std::optional<std::chrono::microseconds> parse_duration(std::string_view text) {
  double count = 0;
  const auto [stop, error] = read_number(text, count);
  const std::optional<std::chrono::microseconds> unit = unit_size({stop, text.data() + text.size()});
  if (error != std::errc{} || !unit) return std::nullopt;
  return rounded(count * *unit);
}

std::optional<std::chrono::microseconds> duration_of_seconds(double seconds) {
  return rounded(std::chrono::duration<double>{seconds});
}

}  // namespace infuse::syntax
