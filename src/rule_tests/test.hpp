// A user's test of some rules, ready to run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <infuse/batch.hpp>

namespace infuse::rule_tests {

struct Action {
  enum class Kind : std::uint8_t { push, add, remove, refuse };

  Kind kind;
  Time time;
  std::size_t line;
  std::string target;  ///< A record type or a managed context, or else why it is refused.
  std::string id;      ///< That of a pushed record is its position.
  Fields fields;
};

struct Expectation {
  enum class Kind : std::uint8_t { open, closed, quiet, fired, flagged, dropped };

  Kind kind;
  std::size_t line;
  std::string text;     ///< It is as it was written.
  std::string subject;  ///< An alarm, a constraint, a field or a record type. If it is empty, any will do.
  std::vector<NamedValue> key = {};
  std::vector<Time> times = {};  ///< They are sorted. If there are none, any will do.
};

/// All that is expected by one time. It covers what has happened since the checkpoint before it.
struct Checkpoint {
  std::optional<Time> time;  ///< Without it, this is the end of the input.
  std::vector<Expectation> expectations;
};

struct Test {
  std::string file;
  std::size_t line;
  std::string title;
  Rules rules;  ///< They have the test's constants.
  Time start;
  std::vector<Action> actions = {};  ///< These two are in order of time.
  std::vector<Checkpoint> checkpoints = {};
};

/// Throws LoadError with every fault found, such as a name that the rules lack.
std::vector<Test> load_tests(const std::string& path, const Rules& rules);

}  // namespace infuse::rule_tests
