#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <infuse/diagnostic.hpp>
#include <infuse/export.hpp>

namespace infuse::adapt {

struct Model;
class Machine;

/// A variable with a value, as in `{"airborne", true}`, `{"charge", 19}` or `{"mode", "manual"}`.
struct VariableValue {
  template <typename T>
    requires std::is_arithmetic_v<T>
  VariableValue(std::string variable, T given)
      : name(std::move(variable)), value(static_cast<std::conditional_t<std::same_as<T, bool>, bool, double>>(given)) {}
  VariableValue(std::string variable, std::string_view text) : name(std::move(variable)), value(std::string{text}) {}

  std::string name;
  std::variant<bool, double, std::string> value;
  bool operator==(const VariableValue&) const = default;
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
    std::vector<std::string> from;  ///< States, or `*` alone for every state.
    std::string to;
    std::string when;
    std::uint32_t priority = 5;         ///< The lower number wins.
    std::vector<std::string> action{};  ///< Each like `armed`, `not armed` or `lights = "blink"`.
    std::vector<std::string> except{};  ///< The states that `*` leaves out.
  };

  explicit MachineBuilder(std::string_view name);

  MachineBuilder& sensor(std::string_view name, const std::vector<std::string>& variables,
                         std::optional<std::chrono::milliseconds> period = std::nullopt);
  MachineBuilder& setting(std::string_view name);
  MachineBuilder& assume(std::string_view formula);
  /// Each like `armed`, `not armed` or `charge == 100`.
  MachineBuilder& initially(const std::vector<std::string>& literals);
  MachineBuilder& state(const State& state);
  MachineBuilder& rule(const Rule& rule);
  MachineBuilder& always(std::string_view formula);
  MachineBuilder& recoverable(std::string_view state);

  /// The machine as a file. The lines of diagnostics and findings refer to it. Valid until the builder changes.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  /// Throws LoadError if the declarations do not fit together.
  [[nodiscard]] Machine build() const;

 private:
  std::string text_;
};

/// A well-formed adaptation machine. It is immutable and cheap to copy, and threads may share it.
class INFUSE_API Machine {
 public:
  struct Variable {
    VariableValue initial;  ///< Its name, and a value of its type.
    std::string sensor;     ///< Empty for a setting.
    std::size_t line;
    std::size_t column;
  };

  struct Sensor {
    std::string name;
    std::optional<std::chrono::milliseconds> period;
    std::vector<std::string> variables;
  };

  /// Throws LoadError with every fault of the text. `file` is what messages call it.
  static Machine parse(std::string_view text, std::string file = "<machine>");
  /// Throws LoadError, also when the file cannot be read.
  static Machine load(const std::filesystem::path& path);

  // A move copies too, so that no machine is ever empty.
  Machine(const Machine&) = default;
  Machine& operator=(const Machine&) = default;

  [[nodiscard]] const std::string& name() const noexcept;
  [[nodiscard]] const std::string& file() const noexcept;

  /// In declaration order. Formulas are as they were written, on one line, and a rule's sources are all spelt out.
  [[nodiscard]] std::vector<Variable> variables() const;
  [[nodiscard]] std::vector<Sensor> sensors() const;
  [[nodiscard]] std::vector<MachineBuilder::State> states() const;
  [[nodiscard]] std::vector<MachineBuilder::Rule> rules() const;
  [[nodiscard]] std::vector<std::string> assumptions() const;
  /// Each `always` and `recoverable`, with that word.
  [[nodiscard]] std::vector<std::string> properties() const;

  /// Whether it has numbers, choices or properties, which only `Method::running` verifies.
  [[nodiscard]] bool needs_running() const;

 private:
  explicit Machine(std::shared_ptr<const Model> model);
  friend const Model& model_of(const Machine& machine);

  std::shared_ptr<const Model> model_;
};

}  // namespace infuse::adapt
