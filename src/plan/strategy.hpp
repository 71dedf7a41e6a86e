// How each constraint is to be checked, before anything is compiled or shared. `explain` says this in words.
#pragma once

#include <string>
#include <vector>

#include <infuse/options.hpp>

#include "plan/paths.hpp"

namespace infuse::plan {

struct JoinedClause {
  Join join;
  Paths paths;
};

struct Strategy {
  language::Constraint constraint;    ///< It ranges over the contexts or views that stand in for its own.
  std::vector<JoinedClause> clauses;  ///< None if it goes to the paper's runtime tree.
  std::string objection;              ///< If there are no clauses, this says why it is not joined.
};

/// Says whose doubts a constraint finds.
struct DoubtSource {
  std::uint32_t constraint;
  language::Variables variables;  ///< Only these variables of its links make an alarm's key.
};

struct Strategies {
  /// Without `joins`, every constraint goes to the runtime tree.
  Strategies(const language::Program& program, Steps steps, bool joins);

  [[nodiscard]] language::Constraint with_stand_ins(language::Constraint constraint) const;

  /// For each context, the first one that always holds the same elements. With Steps::change no two do, since a record
  /// enters them in separate steps.
  std::vector<std::uint32_t> stand_ins;

  /// The declared constraints, and after them those that find what is in doubt for an alarm.
  std::vector<Strategy> constraints;
  std::vector<DoubtSource> doubts;  ///< One for each of the latter.
};

}  // namespace infuse::plan
