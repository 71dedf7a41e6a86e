#pragma once

#include "columns/findings.hpp"
#include "columns/truths.hpp"

namespace infuse::columns {

/// Finds the rows of a batch that need a verdict of their own. Each other row is a follower of the one before it.
class VerdictGroups {
 public:
  /// Unless it `groups` them, every row needs one.
  VerdictGroups(const language::Program& program, Rows& rows, std::size_t most_rows, bool groups);

  /// It takes the batch's findings, and gives the places of those rows, in order.
  std::span<const std::uint32_t> find_leaders(std::span<const Finding> findings);

 private:
  void mark_changes(std::span<const Finding> findings);

  const language::Program& program_;
  const Rows& rows_;
  bool groups_;
  std::vector<const base::Column*> columns_;  // Where no test is false, the flags only say which of these are missing.
  Truths leads_;
  std::vector<std::uint32_t> leaders_;
};

}  // namespace infuse::columns
