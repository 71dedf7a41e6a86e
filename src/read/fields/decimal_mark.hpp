#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <infuse/value.hpp>

#include "read/time/times.hpp"

namespace infuse::io {

/// Whether a file's numbers have a point or a comma before their decimals. Unless that is given, the first number that
/// leaves no doubt settles it.
class DecimalMark {
 public:
  /// `look_ahead` shows the numbers that are still to come, and may be empty.
  DecimalMark(std::optional<char> given, TimeParser::LookAhead look_ahead)
      : given_(given), mark_(given), look_ahead_(std::move(look_ahead)) {}

  /// Between semicolons, `1,234` is a decimal.
  void expect_commas() { are_commas_likely_ = true; }

  /// It is 0 until the mark is settled.
  [[nodiscard]] char settled() const { return mark_.value_or(0); }
  [[nodiscard]] bool is_point() const { return mark_ == '.'; }

  /// With a point for its decimal mark, and no plus sign or thousands separators. Throws BadRecord if it could be two
  /// numbers.
  std::string in_plain_notation(std::string_view number, Type type);

 private:
  void look_ahead();

  std::optional<char> given_;
  std::optional<char> mark_;
  TimeParser::LookAhead look_ahead_;
  bool are_commas_likely_ = false;
};

}  // namespace infuse::io
