#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "base/values.hpp"

namespace infuse::base {

/// No value is NaN, so in a column it stands for a missing real. It makes every ordered comparison false, as a missing
/// value should.
constexpr double missing_real = std::numeric_limits<double>::quiet_NaN();

/// It takes no branch, so a loop can do it for many rows at once.
inline double missing_unless(bool is_known, double real) {
  const std::uint64_t keeps = std::uint64_t{0} - static_cast<std::uint64_t>(is_known);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(real) & keeps) |
                               (std::bit_cast<std::uint64_t>(missing_real) & ~keeps));
}

inline Value real_or_missing(double real) { return std::isnan(real) ? Value{} : Value{real}; }
inline double as_column_real(Value value) { return value.missing() ? missing_real : number(value); }

/// The values of one field or term for many rows, in plain arrays. A column of reals has only `reals`. Any other has
/// `known`, and either `texts` or `wholes`.
///
/// Rows are counted from the start of the present batch, so those of earlier batches have negative numbers.
class Column {
 public:
  /// All its values are missing.
  Column(Type type, std::size_t rows) : type_(type) { resize(rows); }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is_real() const { return type_ == Type::real; }
  [[nodiscard]] bool is_text() const { return type_ == Type::text; }

  [[nodiscard]] double* reals() { return reals_.data() + start_; }
  [[nodiscard]] const double* reals() const { return reals_.data() + start_; }
  [[nodiscard]] std::int64_t* wholes() { return wholes_.data() + start_; }
  [[nodiscard]] const std::int64_t* wholes() const { return wholes_.data() + start_; }
  [[nodiscard]] std::string_view* texts() { return texts_.data() + start_; }
  [[nodiscard]] const std::string_view* texts() const { return texts_.data() + start_; }
  [[nodiscard]] std::uint8_t* known() { return known_.data() + start_; }
  [[nodiscard]] const std::uint8_t* known() const { return known_.data() + start_; }

  [[nodiscard]] Value at(std::ptrdiff_t row) const {
    if (is_real()) return real_or_missing(reals()[row]);
    if (known()[row] == 0) return {};
    return is_text() ? Value{texts()[row]}
                     : detail::Access::from_word(type_, static_cast<std::uint64_t>(wholes()[row]));
  }

  /// The value is missing, or of a kind that the column holds. A text is copied.
  void set(std::ptrdiff_t row, Value value) {
    if (is_real()) {
      reals()[row] = as_column_real(value);
      return;
    }
    known()[row] = value.missing() ? 0 : 1;
    if (is_text()) {
      texts()[row] = owned_texts_.emplace_back(text(value));
    } else {
      wholes()[row] = whole(value);
    }
  }

  /// Gives room for the bytes of texts, which lasts as long as those that `set` copies.
  char* room_for_texts(std::size_t bytes) { return owned_texts_.emplace_back(bytes, '\0').data(); }

  /// It is for a column whose every row is about to be set again.
  void forget_texts() { owned_texts_.clear(); }

  void start_batch_at(std::size_t row) { start_ = row; }

  /// New rows are missing. Here and in `keep_only`, rows are counted from the very first.
  void resize(std::size_t rows);

  /// Moves these rows, which rise, to the front.
  void keep_only(std::span<const std::uint32_t> rows);

 private:
  Type type_;
  std::size_t start_ = 0;
  std::vector<double> reals_;
  std::vector<std::int64_t> wholes_;
  std::vector<std::string_view> texts_;
  std::vector<std::uint8_t> known_;
  std::deque<std::string> owned_texts_;
};

/// Moves these items, whose places rise, to the front.
template <typename Item>
void move_to_front(std::span<const std::uint32_t> places, std::vector<Item>& items) {
  Item* const data = items.data();
  for (std::size_t to = 0; to < places.size(); ++to) data[to] = data[places[to]];
}

}  // namespace infuse::base
