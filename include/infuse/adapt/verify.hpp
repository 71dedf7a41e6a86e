#pragma once

#include <functional>
#include <span>
#include <stdexcept>

#include <infuse/adapt/machine.hpp>

namespace infuse::adapt {

enum class Method : std::uint8_t {
  enumerative,  ///< Every configuration, as matrices of bits. For small machines.
  global,       ///< Every configuration, as one decision diagram.
  local,        ///< Every configuration, as small diagrams for each state. The fastest.
  reachable,    ///< What can happen if variables change one at a time. Checks invariants, and gives shortest traces.
  running,      ///< What can happen as sensors report, as to a Runner. Also checks properties. The one to choose.
};

/// Findings are listed in this order.
enum class Kind : std::uint8_t {
  nondeterminism,
  dead_rule,
  dead_state,
  unreachable_state,
  race,
  cycle,
  assumption_violation,
  invariant_violation,
  hold_hazard,
  activation_hazard,
  priority_inversion_hazard,
  always_violation,  ///< Only `running` has these three.
  unrecoverable,
  hazard,
};

/// The enumerator as it is spelt above, in static storage.
INFUSE_API std::string_view name_of(Method method);
INFUSE_API std::string_view name_of(Kind kind);

/// Known findings to leave out: those of a kind, or only those whose state, or one of whose rules, has a name.
struct Ignore {
  Kind kind;
  std::string name{};

  /// Reads `KIND` or `KIND:NAME`. Throws std::invalid_argument for anything else.
  INFUSE_API static Ignore parse(std::string_view text);
};

struct Options {
  Method method = Method::running;
  bool hazards = false;  ///< Also look for rules that fire while only some sensors have reported.
  std::vector<Ignore> ignore{};
  std::size_t max_nodes = 4'000'000;  ///< How many decision-diagram nodes may be in use at once.
  std::optional<std::chrono::milliseconds> max_time = std::nullopt;  ///< How long `verify` may take, by the wall clock.

  /// Told what `verify` is doing, up to ten times a second and on its thread. It may end the call by throwing, and
  /// must not verify.
  std::function<void(std::string_view)> on_progress = nullptr;
};

struct Step {
  enum class Verb : std::uint8_t { fire, set, clear, report };

  Verb verb;
  std::string name;  ///< The rule that fires, the sensor variable that moves, or the sensor that reports.
  std::vector<VariableValue> values{};  ///< Of a report: all of the sensor's variables.
  bool operator==(const Step&) const = default;
};

/// The variables that are true, in declaration order.
using TrueVariables = std::vector<std::string>;

struct Hazard {
  std::string sensor;                              ///< The one that reports first.
  std::vector<std::string> awaits;                 ///< Those whose reports would change the outcome.
  std::optional<std::chrono::milliseconds> delay;  ///< The minimum safe delay, if they all have a period.
  TrueVariables early;                             ///< The example once `sensor` has reported.
  TrueVariables settled;                           ///< The example once every sensor has.
  std::vector<Step> reports{};  ///< Under `running`: that of `sensor`, and then that of one which it awaits.
  bool operator==(const Hazard&) const = default;
};

struct Finding {
  /// Why a rule is dead.
  enum class Cause : std::uint8_t {
    impossible,  ///< Its condition holds in no valid assignment.
    outranked,   ///< Wherever its condition holds, another rule comes first.
    unreached,   ///< Its sources are never reached with its condition true.
  };

  Kind kind;
  std::string state;
  std::vector<std::string> rules;
  std::size_t line = 0;                    ///< Where the first rule is declared, or else the property or the state.
  std::optional<TrueVariables> example;    ///< Absent for what is dead or unreachable.
  std::string count;                       ///< The number of examples in decimal, if they are counted.
  std::vector<std::string> loop;           ///< For a cycle: the rules that lead from the example back to it.
  std::optional<std::vector<Step>> trace;  ///< Under `reachable` and `running`: a shortest way to an example.
  std::optional<Hazard> hazard;

  // Only `running` gives these.
  std::vector<std::string> states{};    ///< All those in which it happens. `state` is that of the example.
  std::vector<VariableValue> values{};  ///< The example's numbers and choices.
  std::string property{};               ///< The one that is false, as `Machine::properties` has it.
  std::optional<Cause> cause{};
  std::vector<std::string> outranked_by{};

  bool operator==(const Finding&) const = default;
};

struct Verdict {
  std::vector<Finding> findings;     ///< By kind, then in the declaration order of state, rules and sensor.
  std::vector<Diagnostic> warnings;  ///< Sensor variables that can never change, and traces that may be longer.
};

/// Thrown in place of a partial answer. `what()` names the limit, and what to try instead.
class INFUSE_API LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Finds every fault. Throws LimitError if the nodes, the time or the memory run out, and std::invalid_argument if
/// an `Ignore` names no state or rule, or the machine needs `Method::running` and is given another. The process has one
/// table of decision diagrams, BuDDy's: concurrent calls take turns at it, and a call throws std::runtime_error while
/// the application itself has BuDDy running.
INFUSE_API Verdict verify(const Machine& machine, const Options& options = {});

/// A finding for people: its place, a sentence, the variables that matter, the trace and the usual remedy, in whole
/// lines. Throws std::invalid_argument for a finding that is not this machine's.
INFUSE_API std::string to_text(const Machine& machine, const Finding& finding);

/// A finding as one JSON object, without a line end.
INFUSE_API std::string to_json(const Finding& finding);

/// The machine for Graphviz, with the findings marked on it.
INFUSE_API std::string to_dot(const Machine& machine, std::span<const Finding> findings = {});

struct PddlFile {
  std::string name;  ///< Safe as a file name, and distinct from the others even when case is ignored.
  std::string text;
};

/// `domain.pddl`, then one problem for each question that a planner can answer. Throws as `verify` does.
INFUSE_API std::vector<PddlFile> to_pddl(const Machine& machine);

}  // namespace infuse::adapt
