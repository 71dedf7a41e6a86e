// One state with real values, as a runner has it and as a trace leads to it.
#pragma once

#include <utility>
#include <vector>

#include "adapt/model.hpp"

namespace infuse::adapt {

/// A call of a runner makes no more. A machine that does not settle within them is taken to be looping.
constexpr std::size_t most_firings = 10'000;

class Configuration {
 public:
  /// The start. The model must outlive this.
  explicit Configuration(const Model& model);

  [[nodiscard]] bool holds(const Formula& formula) const {
    return formula.holds_by([this](const Formula& test) {
      return test.op == Operator::in_state ? test.variable == state : cells_[test.variable] >= test.least;
    });
  }

  /// Replaces the list with the transitions that are enabled, in declaration order.
  void find_enabled(Ids& enabled) const;
  void fire(Id transition);

  [[nodiscard]] const Scalar& value(Id quantity) const { return values_[quantity]; }
  [[nodiscard]] VariableValue named(Id quantity) const { return model_->quantities[quantity].with(values_[quantity]); }
  [[nodiscard]] Cell cell(Id quantity) const { return cells_[model_->quantities[quantity].first]; }
  void set(Id quantity, const Scalar& value);

  /// Formulas see only cells, so a change can be tried out in two steps: first this, and then the value that belongs
  /// to the cell, or else this again with the cell that it returned.
  Cell try_cell(Id quantity, Cell cell) { return std::exchange(cells_[model_->quantities[quantity].first], cell); }
  void confirm(Id quantity, const Scalar& value) { values_[quantity] = value; }

  Id state;

 private:
  const Model* model_;
  std::vector<Cell> cells_;     // by each quantity's first variable, as formulas name it
  std::vector<Scalar> values_;  // It is indexed by quantity.
};

}  // namespace infuse::adapt
