#include "base/column.hpp"

namespace infuse::base {

void Column::resize(std::size_t rows) {
  if (is_real()) {
    reals_.resize(rows, missing_real);
    return;
  }
  known_.resize(rows);
  if (is_text()) {
    texts_.resize(rows);
  } else {
    wholes_.resize(rows);
  }
}

void Column::keep_only(std::span<const std::uint32_t> rows) {
  if (is_real()) return move_to_front(rows, reals_);
  move_to_front(rows, known_);
  if (!is_text()) return move_to_front(rows, wholes_);

  move_to_front(rows, texts_);
  std::size_t bytes = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (known_[row] == 0) texts_[row] = {};
    bytes += texts_[row].size();
  }

  const std::deque<std::string> old_texts = std::exchange(owned_texts_, {});
  char* free = room_for_texts(bytes);
  for (std::string_view& kept : std::span{texts_}.first(rows.size())) {
    copy_text(kept, free);
    kept = {free, kept.size()};
    free += kept.size();
  }
}

}  // namespace infuse::base
