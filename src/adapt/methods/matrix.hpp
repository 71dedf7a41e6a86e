// Sets of assignments as rows of bits: bit a stands for the assignment in which variable v is bit v of a.
// A state's rows, one for each rule, are its state matrix (thesis, 6.1). Every operation costs 2^variables / 64.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "adapt/model.hpp"

namespace infuse::adapt {

using Row = boost::dynamic_bitset<std::uint64_t>;

/// An Algebra; activation.hpp says what the operations mean.
class BitRows {
 public:
  using Set = Row;

  explicit BitRows(const Model& model);

  [[nodiscard]] static bool is_empty(const Row& row) { return row.none(); }
  [[nodiscard]] Row constant(bool value) const { return value ? ~Row(width_) : Row(width_); }
  [[nodiscard]] const Row& variable(Id variable) const { return columns_[variable]; }
  [[nodiscard]] const Row& valid_in(Id /*state*/) const { return valid_; }
  [[nodiscard]] const Ids& variables_in(Id /*state*/) const { return variables_; }
  [[nodiscard]] static Ids entangled_with(Id /*state*/, Id /*sensor*/) { return {}; }
  [[nodiscard]] Row given(Row row, const Literals& literals) const;
  [[nodiscard]] Row exists(Row row, const Ids& variables) const;
  [[nodiscard]] Assignment nearest(Row row, Assignment assignment) const;
  [[nodiscard]] Assignment example(const Row& row) const { return assignment_at(row.find_first()); }
  [[nodiscard]] static std::string count(const Row& row) { return std::to_string(row.count()); }

  [[nodiscard]] Assignment assignment_at(std::size_t bit) const;

 private:
  std::size_t width_;
  Ids variables_;
  std::vector<Row> columns_;
  Row valid_;
};

}  // namespace infuse::adapt
