#include "columns/chains.hpp"

namespace infuse::columns {
namespace {

template <typename Item>
void gather_items(const Item* from, std::span<const RowNumber> rows, Item* to) {
  for (const RowNumber row : rows) *to++ = from[row];
}

}  // namespace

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
