#include "columns/chains.hpp"

namespace infuse::columns {
namespace {

template <typename Item>
void gather_items(const Item* from, std::span<const RowNumber> rows, Item* to) {
  for (const RowNumber row : rows) *to++ = from[row];
}

}  // namespace

void Chains::renumber(const Compaction& compaction) {
  const RowNumber* const new_numbers = compaction.new_numbers.data();
  for (RowNumber& row : newest_) row = new_numbers[row];
  for (std::size_t place = 1; place < compaction.kept.size() && compaction.kept[place] < links_.size(); ++place) {
    // A row that is in no chain has an old link, which may point anywhere.
    const RowNumber row = compaction.kept[place];
    links_[place] = new_numbers[links_[row] < row ? links_[row] : 0];
  }
}

void gather(const base::Column& from, RowNumber batch_start, std::span<const RowNumber> rows, base::Column& to) {
  if (from.is_real()) return gather_items(from.reals() - batch_start, rows, to.reals());
  gather_items(from.known() - batch_start, rows, to.known());
  if (from.is_text()) {
    gather_items(from.texts() - batch_start, rows, to.texts());
  } else {
    gather_items(from.wholes() - batch_start, rows, to.wholes());
  }
}

}  // namespace infuse::columns
