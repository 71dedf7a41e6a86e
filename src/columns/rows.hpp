// The records that the column operators work on: those that are still live, followed by the present batch.
//
// Rows are only ever appended, in order of time, and no row is erased when it leaves a window. From time to time the
// rows that are still live are moved to the front. An element is made for a row only if a result is to show it.
#pragma once

#include <deque>
#include <map>

#include "columns/key_ids.hpp"
#include "store/store.hpp"

namespace infuse::columns {

/// A row's place, counted from the very first. The row 0 is no record: it lacks every value, and is older than any
/// window.
using RowNumber = std::uint32_t;

/// It has a bit for each context, and then one for each table of `previous`.
using WindowSet = std::uint32_t;

constexpr WindowSet window_bit(std::size_t window) { return WindowSet{1} << window; }

inline WindowSet window_set_of(std::span<const std::uint32_t> contexts) {
  WindowSet windows = 0;
  for (const std::uint32_t context : contexts) windows |= window_bit(context);
  return windows;
}

/// A time that any duration can be added to, and that is then still before every record.
constexpr std::int64_t long_ago = INT64_MIN / 2;

inline Time as_time(std::int64_t microseconds) { return Time{Duration{microseconds}}; }

/// What became of the rows when those that are live were moved to the front.
struct Compaction {
  std::span<const RowNumber> kept;         ///< It has each new row's old number.
  std::span<const RowNumber> new_numbers;  ///< It has each old row's new number, which is 0 if it is gone.
};

class Rows {
 public:
  /// The id of each row's key.
  struct Key {
    std::vector<const base::Column*> columns;
    KeyIds ids;
    std::vector<KeyId> of_row;
  };

  /// The elements that it makes get this fate.
  Rows(const RecordInfo& record, store::Store& store, base::Element::Fate fate);

  /// The inputs are sound, and have consecutive rows. They become the batch, and are in these windows to begin with.
  void append(const store::Chunk& chunk, std::span<const store::Input> inputs, std::uint64_t first_number,
              std::uint64_t first_arrival, WindowSet windows);

  /// Takes over an element of its store, with all its values.
  void append(base::Element* element, WindowSet windows);

  /// Makes rows that it has already the batch, and finds the ids of their keys anew.
  void revisit(RowNumber first, std::size_t count);

  [[nodiscard]] RowNumber end() const { return end_; }
  [[nodiscard]] RowNumber batch_start() const { return batch_start_; }
  [[nodiscard]] std::size_t batch_size() const { return batch_size_; }

  /// A column's rows count from the start of the batch.
  [[nodiscard]] base::Column& field(std::size_t index) { return fields_[index]; }
  [[nodiscard]] const base::Column& arrival_column() const { return arrivals_; }

  // These are indexed by `RowNumber`.
  [[nodiscard]] const std::int64_t* times() const { return fields_[time_field_].wholes() - batch_start_; }
  [[nodiscard]] const std::int64_t* arrivals() const { return arrivals_.wholes() - batch_start_; }
  [[nodiscard]] WindowSet* windows() { return windows_.data(); }
  [[nodiscard]] Value value(RowNumber row, std::size_t field) const { return fields_[field].at(in_batch(row)); }
  [[nodiscard]] Label label(RowNumber row) const;

  /// Sets to 1 the mark of each row of the batch whose id or tag is not one more than that of the row before it.
  void mark_gaps_in_labels(std::uint8_t* marks) const;

  [[nodiscard]] std::uint64_t arrival(RowNumber row) const { return static_cast<std::uint64_t>(arrivals()[row]); }
  [[nodiscard]] RowNumber row_of(std::uint64_t arrival) const;

  /// A key is asked for before any row is appended or revisited. It stays until `forget_keys`.
  Key& key(const std::vector<std::uint32_t>& fields);
  [[nodiscard]] std::size_t most_key_ids() const;
  void forget_keys() { keys_.clear(); }

  /// It lasts for as long as the row does.
  base::Element* element(RowNumber row);

  /// Keeps only the rows that are in some window.
  Compaction compact();

 private:
  [[nodiscard]] std::ptrdiff_t in_batch(RowNumber row) const {
    return static_cast<std::ptrdiff_t>(std::int64_t{row} - std::int64_t{batch_start_});
  }
  void start_batch(RowNumber first, std::size_t count);
  void copy_labels(const store::Chunk& chunk, std::span<const store::Input> inputs, std::uint64_t first_number);
  void find_keys();

  store::Store& store_;
  base::Element::Fate fate_;
  std::size_t given_fields_;
  std::size_t time_field_;

  RowNumber end_ = 1;
  RowNumber batch_start_ = 1;
  std::size_t batch_size_ = 0;
  std::size_t capacity_ = 1;

  std::vector<base::Column> fields_;
  base::Column arrivals_{Type::integer, 1};
  base::Column number_ids_{Type::integer, 1};
  base::Column text_ids_{Type::text, 1};
  std::vector<base::Column*> all_columns_;
  std::vector<std::uint64_t> tags_{0};
  std::vector<WindowSet> windows_{0};
  std::vector<base::Element*> elements_{nullptr};
  std::map<std::vector<std::uint32_t>, Key> keys_;

  std::vector<RowNumber> kept_;
  std::vector<RowNumber> new_numbers_;
  std::vector<Value> values_;
};

}  // namespace infuse::columns
