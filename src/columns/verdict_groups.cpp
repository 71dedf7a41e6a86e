#include "columns/verdict_groups.hpp"

#include <algorithm>
#include <cmath>

#include "base/vector_targets.hpp"

namespace infuse::columns {
namespace {

void mark_where_presence_changes(const base::Column& column, std::size_t rows, std::uint8_t* __restrict marks) {
  if (column.is_real()) {
    const double* const reals = column.reals();
    for (std::size_t row = 1; row < rows; ++row)
      marks[row] |= static_cast<std::uint8_t>(std::isnan(reals[row]) != std::isnan(reals[row - 1]));
  } else {
    const std::uint8_t* const known = column.known();
    for (std::size_t row = 1; row < rows; ++row) marks[row] |= known[row] ^ known[row - 1];
  }
}

}  // namespace

VerdictGroups::VerdictGroups(const language::Program& program, Rows& rows, std::size_t most_rows, bool groups)
    : program_(program), rows_(rows), groups_(groups), leads_(most_rows + spare_truths) {
  for (const language::Check& check : program.computations.front().checks) {
    columns_.push_back(&rows.field(check.field));
    for (const language::Test& test : check.tests) columns_.push_back(&rows.field(test.outcome));
  }
}

void VerdictGroups::mark_changes(std::span<const Finding> findings) {
  const std::size_t rows = rows_.batch_size();
  leads_.front() = 1;
  rows_.mark_gaps_in_labels(leads_.data());
  base::run_vectorized([this, rows] {
    for (const base::Column* column : columns_) mark_where_presence_changes(*column, rows, leads_.data());
  });

  // A row with a false test has no followers.
  for (const Finding& finding : findings) {
    const bool is_declared = finding.constraint < program_.constraints.size();
    if (finding.raised && is_declared && program_.constraints[finding.constraint].test)
      std::fill_n(leads_.begin() + finding.moment.value, 2, 1);
  }
}

std::span<const std::uint32_t> VerdictGroups::find_leaders(std::span<const Finding> findings) {
  std::fill_n(leads_.begin(), rows_.batch_size(), groups_ ? 0 : 1);
  if (groups_) mark_changes(findings);
  leaders_.clear();
  for_each_true(leads_, rows_.batch_size(),
                [this](std::size_t place) { leaders_.push_back(static_cast<std::uint32_t>(place)); });
  return leaders_;
}

}  // namespace infuse::columns
