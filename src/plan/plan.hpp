#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <variant>

#include <infuse/options.hpp>

#include "plan/column_plan.hpp"
#include "plan/network_builder.hpp"
#include "plan/required_values.hpp"
#include "plan/shape.hpp"
#include "reason/reasons.hpp"

namespace infuse::plan {

/// All that is known before any record. It never changes, so checkers and their threads share it.
struct Plan {
  struct Tree {
    std::uint32_t constraint;
    Shape shape;
    bool is_exact;  ///< It has an alarm or is resolved, and so goes step by step under every schedule.
  };

  /// An operator that the resolver runs after each step.
  struct InTurn {
    std::variant<Network, Tree> method;
    std::optional<std::uint32_t> clock_reader = std::nullopt;  ///< If it reads `now`, it has this constraint alone.
  };

  /// Without `joins`, every constraint gets a runtime tree.
  Plan(const language::Program& program, Steps steps, bool joins, bool traced);

  ElementLayouts layouts;
  Network network;          ///< It has the joins of the constraints that are not checked in turn.
  std::vector<Tree> trees;  ///< These are the others of those constraints.
  std::vector<InTurn> in_turn;
  std::optional<ColumnPlan> columns;  ///< If there is one, it can stand in for those three while records come in order.
  std::vector<AlarmPlan> alarms;
  Network message_network;

  /// One for each constraint that is numbered after the declared ones. Only the alarms hear of their violations.
  std::vector<DoubtSource> doubts;
  std::vector<RequiredValues> required;  ///< There is one for each declared constraint.

  /// For each constraint that is a test or finds a test's doubts, this is the hidden field of the outcome.
  std::vector<std::optional<std::uint32_t>> outcome_of;

  /// The distinct sets of contexts that constraints read, and which of them each constraint has.
  std::vector<std::vector<std::uint32_t>> context_sets;
  std::vector<std::uint32_t> context_set_of;
};

/// What a program was loaded from.
struct Origin {
  std::string file_name;
  std::string text;
  std::vector<NamedValue> settings;
  std::optional<std::pair<std::string, std::optional<Duration>>> alarms_by;
};

/// What Rules holds: a program, and its plans, each made when a checker first needs it.
class Plans {
 public:
  Plans(Origin source, language::Program loaded) : origin(std::move(source)), program(std::move(loaded)) {}

  const Plan& get(Steps steps, Engine engine, bool traced = false) const;
  const reason::Reasons& reasons(std::size_t constraint) const;

  const Origin origin;
  const language::Program program;

 private:
  mutable std::mutex mutex_;
  mutable std::array<std::unique_ptr<const Plan>, 8> plans_;
  mutable std::vector<std::unique_ptr<const reason::Reasons>> reasons_{program.constraints.size()};
};

}  // namespace infuse::plan
