// A file of tests as it was written. Its words mean something only once the rules are known.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "syntax/report.hpp"

namespace infuse::rule_tests::tree {

/// It is a piece of the file's text, with any quotes. It is empty for a part that was left out.
using Token = std::string_view;

struct FieldValues {
  Token name;
  std::vector<Token> values = {};
  Token step = {};
};

struct Expectation {
  Token verb;
  Token subject = {};
  std::vector<Token> key = {};
  std::vector<Token> times = {};
};

struct Line {
  Token word;  ///< `start`, `set`, `at`, `every`, `replay` or `by`.
  Token time = {};
  Token last_time = {};
  Token interval = {};

  Token change = {};  ///< `add`, `remove` or `message`.
  Token target = {};  ///< A record type, a managed context, a topic or a file.
  Token id = {};
  Token payload = {};
  std::vector<FieldValues> fields = {};  ///< A constant that is set is here too.

  std::vector<Expectation> expectations = {};
};

struct Test {
  Token title;
  std::vector<Line> lines = {};
};

/// Throws LoadError.
std::vector<Test> parse(syntax::Report& report);

}  // namespace infuse::rule_tests::tree
