// Takes a checker through a test, and gathers what it brings about.
#pragma once

#include <functional>

#include <infuse/checker.hpp>

#include "rule_tests/test.hpp"

namespace infuse::rule_tests {

/// The options that every checker of a test has.
Options test_options();

/// At each checkpoint, it gives all the results since the one before. It stops once the function returns false.
void run_test(const Test& test, Checker& checker,
              const std::function<bool(const Checkpoint&, const Outcome&)>& at_checkpoint);

}  // namespace infuse::rule_tests
