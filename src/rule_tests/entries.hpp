// The actions that messages and files of data give a test.
#pragma once

#include <filesystem>

#include "read/reader.hpp"
#include "rule_tests/test.hpp"

namespace infuse::rule_tests {

/// It adds a push, or a refusal for whatever could not be read.
void add_actions_of(const io::Entry& entry, Time time, std::size_t line, std::vector<Action>& actions);

/// A record with no time follows the one before it, and the very first then has `Time::min()`. Throws ReadError.
std::vector<Action> actions_of_file(const std::filesystem::path& path, const Rules& rules, std::size_t line,
                                    std::size_t most_values);

}  // namespace infuse::rule_tests
