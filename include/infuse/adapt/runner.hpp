#pragma once

#include <initializer_list>
#include <iosfwd>
#include <span>

#include <infuse/adapt/verify.hpp>

namespace infuse::adapt {

/// Runs a machine: a sensor reports, and rules fire until the machine is stable.
///
/// Bad data and the machine's own faults come back as events. A programming mistake throws std::invalid_argument before
/// anything changes. One thread uses a runner at a time, and a copy goes its own way.
class INFUSE_API Runner {
 public:
  using Time = std::chrono::sys_time<std::chrono::microseconds>;

  struct Event {
    enum class Kind : std::uint8_t {
      fired,
      held,                  ///< The rule waits for its safe delay.
      refused,               ///< The report breaks an assumption or has a NaN, and changed nothing.
      nondeterminism,        ///< Other rules were enabled beside this one, which was declared first.
      cycle,                 ///< The rule did not fire, as that would repeat a configuration of this call.
      assumption_violation,  ///< The rule did not fire, as it leads nowhere.
      invariant_violation,   ///< This and the next come when it stops holding, and not again with every report.
      always_violation,
      started,  ///< The runner was made or restored. It has the state in `from`, and all the settings.
    };

    Kind kind;
    std::optional<Time> time{};             ///< The runner's clock; nothing until a call has set it.
    std::string rule{};                     ///< Empty if it concerns none.
    std::string from{};                     ///< The state that the machine was in.
    std::string to{};                       ///< The rule's target.
    std::vector<VariableValue> settings{};  ///< Those that the rule writes, even if they had that value.
    std::string message{};                  ///< For people; empty for a firing.
    std::optional<std::string> key{};       ///< Where a Driver has a machine for each key, it says whose event this is.

    [[nodiscard]] bool is_fault() const { return kind != Kind::fired && kind != Kind::held && kind != Kind::started; }

    /// One object, without a line end.
    [[nodiscard]] INFUSE_API std::string json() const;
    bool operator==(const Event&) const = default;
  };

  /// Starts at the start, and settles. Each hazard among the findings has its rule held back for its safe delay after
  /// its sensor reports. Throws std::invalid_argument for a hazard that has no delay, or is not this machine's.
  explicit Runner(const Machine& machine, std::span<const Finding> findings = {});

  // A move copies too, so that no runner is ever empty.
  Runner(const Runner& other);
  Runner& operator=(const Runner& other);
  ~Runner();

  /// The event `started`, and then what happened as it settled. A restored runner settles too, since its machine may
  /// have been edited.
  [[nodiscard]] const std::vector<Event>& start() const noexcept;

  /// It is like the event `started`, with the state and all the settings as they are now.
  [[nodiscard]] Event status() const;

  /// Fires what fell due before `time`, changes these variables of the sensor together, and settles. The clock never
  /// moves back, and no rule is held back before it is set.
  std::vector<Event> report(std::string_view sensor, std::span<const VariableValue> values,
                            std::optional<Time> time = std::nullopt);
  std::vector<Event> report(std::string_view sensor, std::initializer_list<VariableValue> values,
                            std::optional<Time> time = std::nullopt) {
    return report(sensor, std::span{values}, time);
  }

  /// Lets time pass with no report.
  std::vector<Event> advance(Time time);

  /// When the rule that is held back will fire, unless a report disables it.
  [[nodiscard]] std::optional<Time> next_due() const noexcept;

  [[nodiscard]] const Machine& machine() const noexcept;
  [[nodiscard]] const std::string& state() const noexcept;

  /// Of a sensor variable or a setting.
  [[nodiscard]] std::variant<bool, double, std::string> value(std::string_view variable) const;

  /// Bytes that every later release restores. As the bookmark of `Checker::save`, they keep the two in step.
  [[nodiscard]] std::string save() const;

  /// A runner that goes on as the saved one would have, given the same findings. All is matched by name, so the machine
  /// may have been edited: a new variable has its initial value. Throws SnapshotError, of <infuse/outcome.hpp>, if the
  /// bytes are foreign, damaged or too new, or do not fit the machine.
  [[nodiscard]] static Runner restore(const Machine& machine, std::string_view saved,
                                      std::span<const Finding> findings = {});

 private:
  class Core;
  explicit Runner(std::unique_ptr<Core> core);

  std::unique_ptr<Core> core_;
};

/// Prints `2026-04-03T16:00:00.000Z GoHome: Cruise -> Return, lights = "blink"`.
INFUSE_API std::ostream& operator<<(std::ostream& out, const Runner::Event& event);

}  // namespace infuse::adapt
