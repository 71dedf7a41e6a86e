// The command `test`.
#include <fmt/ranges.h>

#include "cli/console.hpp"
#include "cli/setup.hpp"
#include "rule_tests/judge.hpp"

namespace infuse::cli {

Exit test_rules(const TestArguments& arguments) {
  const Rules rules = load_rules(CheckArguments{.rules = arguments.rules}).rules;
  std::vector<rule_tests::Test> tests;
  for (const std::string& path : arguments.tests)
    std::ranges::move(rule_tests::load_tests(path, rules), std::back_inserter(tests));

  std::size_t failed = 0;
  std::set<std::string> fired;
  for (const rule_tests::Test& test : tests) {
    rule_tests::Judgement judgement = rule_tests::judge(test);
    fired.merge(judgement.fired);
    if (judgement.failure.empty()) continue;
    ++failed;
    write_results(judgement.failure + '\n');
  }

  std::vector<std::string> untested;
  for (const ConstraintInfo& constraint : rules.constraints()) {
    if (!fired.contains(constraint.name)) untested.push_back(syntax::printable(constraint.name));
  }
  write_results(fmt::format("{} passed, {} failed\n", counted(tests.size() - failed, "test"), failed));
  if (!untested.empty())
    write_results(fmt::format("No test made these constraints fire: {}\n", fmt::join(untested, ", ")));
  return failed > 0 ? Exit::found : Exit::nothing_found;
}

}  // namespace infuse::cli
