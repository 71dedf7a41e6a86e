// Says whether a test passes, and if not, what happened instead.
#pragma once

#include <set>
#include <string>

#include "rule_tests/test.hpp"

namespace infuse::rule_tests {

struct Judgement {
  /// It describes the first expectation that was not met, in whole lines. It is empty if the test passed.
  std::string failure;

  /// These constraints raised a violation.
  std::set<std::string> fired;
};

Judgement judge(const Test& test);

}  // namespace infuse::rule_tests
