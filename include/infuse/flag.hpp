#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace infuse {

/// What the tests of a `check` made of one value. The numbers are those of QARTOD.
enum class Flag : std::uint8_t {
  good = 1,           ///< A test was true, and none was false.
  not_evaluated = 2,  ///< Every test was unknown.
  suspect = 3,        ///< Only tests that are marked `suspect` were false.
  fail = 4,           ///< Some other test was false.
  missing = 9,        ///< There was no value.
};

/// The flag of one checked field. Its names last as long as the rules.
struct FieldFlag {
  std::string_view field;
  Flag flag = Flag::not_evaluated;
  std::vector<std::string_view> tests = {};  ///< These were false. They are in the order declared.

  bool operator==(const FieldFlag&) const = default;
};

}  // namespace infuse
