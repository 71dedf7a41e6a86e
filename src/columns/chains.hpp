#pragma once

#include "columns/rows.hpp"

namespace infuse::columns {

/// An index of rows by bucket, such as the id of a key. Each row links to the one before it in its bucket, and the last
/// link is the row 0. Nothing is erased, since a walk stops at the first row that is too old.
class Chains {
 public:
  void make_room(std::size_t buckets, std::size_t rows) {
    if (newest_.size() < buckets) newest_.resize(buckets);
    if (links_.size() < rows) links_.resize(rows + rows / 2);
  }

  [[nodiscard]] std::size_t buckets() const { return newest_.size(); }
  [[nodiscard]] RowNumber* newest() { return newest_.data(); }
  [[nodiscard]] RowNumber* links() { return links_.data(); }

  /// Once a row of a bucket is gone, so are all before it.
  void renumber(const Compaction& compaction);

 private:
  std::vector<RowNumber> newest_;
  std::vector<RowNumber> links_;
};

/// Copies the values of some rows, in any order, to the start of another column. Its texts are not copied.
void gather(const base::Column& from, RowNumber batch_start, std::span<const RowNumber> rows, base::Column& to);

}  // namespace infuse::columns
