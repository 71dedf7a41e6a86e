#include "adapt/methods/matrix.hpp"

#include "adapt/methods/activation.hpp"

namespace infuse::adapt {
namespace {

/// How far apart two assignments are in a row when they differ in this variable alone.
std::size_t stride(Id variable) { return std::size_t{1} << variable; }

}  // namespace

BitRows::BitRows(const Model& model) : width_(stride(model.variables.size())), variables_(model.all_variables()) {
  for (const Id variable : variables_) {
    Row& column = columns_.emplace_back(width_);
    column.set(stride(variable), stride(variable), true);
    for (Id higher = variable + 1; higher < variables_.size(); ++higher) column |= column << stride(higher);
  }
  valid_ = constant(true);
  for (const Assumption& assumption : model.assumptions) valid_ &= where(*this, assumption.formula);
}

Row BitRows::given(Row row, const Literals& literals) const {
  for (const auto [variable, value] : literals) {
    if (value) {
      row &= columns_[variable];
      row |= row >> stride(variable);
    } else {
      row -= columns_[variable];
      row |= row << stride(variable);
    }
  }
  return row;
}

Row BitRows::exists(Row row, const Ids& variables) const {
  for (const Id variable : variables) {
    row |= row >> stride(variable);
    row = given(std::move(row), {{variable, false}});
  }
  return row;
}

Assignment BitRows::nearest(Row row, Assignment assignment) const {
  for (const Id variable : variables_) {
    Row agreeing = assignment[variable] ? row & columns_[variable] : row - columns_[variable];
    if (is_empty(agreeing)) {
      assignment.set(variable, !assignment[variable]);
    } else {
      row = std::move(agreeing);
    }
  }
  return assignment;
}

Assignment BitRows::assignment_at(std::size_t bit) const {
  Assignment assignment;
  for (const Id variable : variables_) assignment.set(variable, (bit & stride(variable)) != 0);
  return assignment;
}

}  // namespace infuse::adapt
