// Why a violation is one, worked out only when somebody asks, from its records alone.
//
// The constraint is known to be false, and the violation says where: below the quantifiers that it binds. What cannot
// be tested again, since the contexts have moved on, is an `exists`, an extern predicate or an aggregate. For the last,
// the operator that raised the violation has noted its readings.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reason/wording.hpp"

namespace infuse::reason {

/// What one violation's reason needs beyond its records.
struct Readings {
  std::vector<std::optional<base::OwnedValue>> values;  ///< Beside Constraint::aggregates.
  std::optional<std::string> wording;      ///< The whole reason, if it was raised before a restore or a reload.
  std::optional<Time> now = std::nullopt;  ///< The clock, if the constraint reads it.
};

class Reasons {
 public:
  Reasons(const language::Constraint& constraint, const language::Program& program);

  /// `bound` are the variables that the violation binds in `scope`. `readings` may be null.
  [[nodiscard]] std::string of(expr::Scope& scope, language::Variables bound, const Readings* readings) const;

 private:
  struct Node {
    language::Op op;
    bool premise;
    std::uint32_t variable;
    language::Variables quantifiers = 0;  // the `forall`s that a link can bind, here and below
    std::vector<Node> parts;
    std::string absence;  // of an `exists`
    std::optional<WordedTest> test;
    bool calls = false;
    bool reads_clock = false;
    std::vector<std::uint32_t> aggregates;
  };
  struct Builder;
  class Question;

  Node root_;
};

}  // namespace infuse::reason
