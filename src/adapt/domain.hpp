// The values of one variable, cut into cells that nothing in the machine can tell apart.
//
// A Boolean has two cells. A choice has one for each text that the machine names, and a last one for any other. A
// number has one between each two neighbouring cuts. A value that the machine itself gives a variable has a cell to
// itself, which is never the last.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace infuse::adapt {

using Cell = std::uint32_t;
using Scalar = std::variant<bool, double, std::string>;

/// The least number above this one.
double successor(double number);

class Domain {
 public:
  Domain() = default;
  /// Each cut is the least number of a cell.
  explicit Domain(std::vector<double> cuts);
  explicit Domain(std::vector<std::string> texts);

  [[nodiscard]] bool is_boolean() const { return cuts_.empty() && texts_.empty(); }
  [[nodiscard]] Cell size() const { return is_boolean() ? 2 : static_cast<Cell>(cuts_.size() + texts_.size() + 1); }

  /// The value must be of the domain's type.
  [[nodiscard]] Cell cell_of(const Scalar& value) const;

  /// A value in the cell that a real sensor could send: one with few decimals, and as near to `usual` as that allows.
  [[nodiscard]] Scalar typical(Cell cell, const Scalar& usual) const;

  /// Every cell, those with the more likely typical values first.
  [[nodiscard]] std::vector<Cell> by_likelihood(const Scalar& usual) const;

 private:
  struct Decimal {
    int places;
    double value;
  };
  [[nodiscard]] Decimal roundest(Cell cell, double usual) const;

  std::vector<double> cuts_;
  std::vector<std::string> texts_;
};

}  // namespace infuse::adapt
