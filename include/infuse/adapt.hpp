// Finds the faults of a set of adaptation rules before they are applied. docs/adaptation.md is the manual.
//
//   const auto machine = infuse::adapt::Machine::load("phone.machine");
//   for (const auto& finding : infuse::adapt::verify(machine).findings) std::cout << to_text(machine, finding);
//
// Every function here may be called from any thread, keeps no reference to its arguments, and returns a value that
// owns its data. A call that throws leaves nothing changed.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/diagnostic.hpp>
#include <infuse/export.hpp>

namespace infuse::adapt {

struct Model;

/// A well-formed adaptation machine. It is immutable and cheap to copy, and threads may share it.
class INFUSE_API Machine {
 public:
  /// Throws LoadError with every fault of the text. `file` is what messages call it.
  static Machine parse(std::string_view text, std::string file = "<machine>");
  /// Throws LoadError, also when the file cannot be read.
  static Machine load(const std::filesystem::path& path);

  // A move copies too, so that no machine is ever empty.
  Machine(const Machine&) = default;
  Machine& operator=(const Machine&) = default;

  [[nodiscard]] const std::string& name() const noexcept;

 private:
  explicit Machine(std::shared_ptr<const Model> model);
  friend const Model& model_of(const Machine& machine);

  std::shared_ptr<const Model> model_;
};

/// Puts a machine together, in any order. Formulas and literals are written as in a file: "at_home and not driving".
/// A call throws LoadError if an argument is not the name, literal or formula that it stands for, so a user's text
/// cannot declare anything else. One thread at a time may use a builder.
class INFUSE_API MachineBuilder {
 public:
  struct State {
    std::string name;
    bool initial = false;
    std::string invariant{};  ///< Empty for none.
  };

  struct Rule {
    std::string name;
    std::vector<std::string> from;
    std::string to;
    std::string when;
    std::uint32_t priority = 5;         ///< The lower number wins.
    std::vector<std::string> action{};  ///< Literals.
  };

  explicit MachineBuilder(std::string_view name);

  MachineBuilder& sensor(std::string_view name, const std::vector<std::string>& variables,
                         std::optional<std::chrono::milliseconds> period = std::nullopt);
  MachineBuilder& setting(std::string_view name);
  MachineBuilder& assume(std::string_view formula);
  MachineBuilder& initially(const std::vector<std::string>& literals);
  MachineBuilder& state(const State& state);
  MachineBuilder& rule(const Rule& rule);

  /// The machine as a file. The lines of diagnostics and findings refer to it. Valid until the builder changes.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  /// Throws LoadError if the declarations do not fit together.
  [[nodiscard]] Machine build() const;

 private:
  std::string text_;
};

enum class Method : std::uint8_t {
  enumerative,  ///< Every configuration, as matrices of bits. For small machines.
  global,       ///< Every configuration, as one decision diagram.
  local,        ///< Every configuration, as small diagrams for each state. The fastest.
  reachable,    ///< Only what can happen from the start. Checks invariants, and gives shortest traces.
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
  Method method = Method::local;
  bool hazards = false;  ///< Also look for rules that fire while only some sensors have reported.
  std::vector<Ignore> ignore{};
  std::size_t max_nodes = 4'000'000;  ///< How many decision-diagram nodes may be in use at once.
};

struct Step {
  enum class Verb : std::uint8_t { fire, set, clear };

  Verb verb;
  std::string name;  ///< The rule that fires, or the sensor variable that moves.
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
  bool operator==(const Hazard&) const = default;
};

struct Finding {
  Kind kind;
  std::string state;
  std::vector<std::string> rules;
  std::size_t line = 0;                    ///< Where the first rule is declared, or else the state.
  std::optional<TrueVariables> example;    ///< Absent for what is dead or unreachable.
  std::string count;                       ///< The number of examples in decimal; empty for a cycle, or without any.
  std::vector<std::string> loop;           ///< For a cycle: the rules that lead from the example back to it.
  std::optional<std::vector<Step>> trace;  ///< Under `reachable`: a shortest way from the start to an example.
  std::optional<Hazard> hazard;
  bool operator==(const Finding&) const = default;
};

struct Verdict {
  std::vector<Finding> findings;     ///< By kind, then in the declaration order of state, rules and sensor.
  std::vector<Diagnostic> warnings;  ///< Sensor variables that the assumptions never let change.
};

/// Thrown in place of a partial answer. `what()` names the limit, and what to try instead.
class INFUSE_API LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Finds every fault. Throws LimitError if the machine is too large for the method, and std::invalid_argument if an
/// `Ignore` names no state or rule. The process has one table of decision diagrams, BuDDy's: concurrent calls take
/// turns at it, and a call throws std::runtime_error while the application itself has BuDDy running.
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
