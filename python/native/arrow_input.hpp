// Reads Arrow's C interface, for the few column types that the package casts to.
#pragma once

#include <arrow/c/abi.h>

#include <optional>
#include <vector>

#include <infuse/column.hpp>

namespace infuse::python {

enum class ArrowFormat : std::uint8_t {
  absent,
  boolean,
  int64,
  uint64,
  real,
  text,
  large_text,
  seconds,
  millis,
  micros,
  nanos,
  duration
};

/// Holds what a `Column` needs beyond Arrow's own buffers.
struct ColumnRoom {
  std::vector<std::uint8_t> missing;
  std::vector<std::string_view> texts;  ///< It is empty unless the column has texts. A missing one has no data.
  std::vector<Value> values;
};

/// Some rows of a stream. A null and a NaN are missing, and texts last as long as the batch.
class ArrowBatch {
 public:
  /// It takes the array over.
  ArrowBatch(ArrowArray& array, std::vector<ArrowFormat> formats);
  ArrowBatch(ArrowBatch&& other) noexcept;
  ArrowBatch& operator=(ArrowBatch&& other) noexcept;
  ~ArrowBatch();

  [[nodiscard]] std::size_t rows() const { return static_cast<std::size_t>(array_.length); }

  /// Whether the column has Arrow's null type.
  [[nodiscard]] bool is_absent(std::size_t column) const { return formats_[column] == ArrowFormat::absent; }

  /// Writes the cells of a column, from the row `first` on, until `out` is full.
  void read(std::size_t column, std::size_t first, std::span<Value> out) const;

  /// It gives so many cells from the row `first` on. Numbers are not copied.
  [[nodiscard]] Column view(std::size_t column, std::size_t first, std::size_t count, ColumnRoom& room) const;

  [[nodiscard]] Value cell(std::size_t column, std::size_t row) const;

 private:
  ArrowArray array_;
  std::vector<ArrowFormat> formats_;
};

class ArrowBatches {
 public:
  /// It takes the stream over.
  explicit ArrowBatches(ArrowArrayStream& stream);
  ArrowBatches(const ArrowBatches&) = delete;
  ArrowBatches& operator=(const ArrowBatches&) = delete;
  ~ArrowBatches();

  /// The next batch that has rows, or nothing at the end.
  std::optional<ArrowBatch> next();

 private:
  void check(int status);

  ArrowArrayStream stream_;
  std::vector<ArrowFormat> formats_;
  bool has_ended_ = false;
};

}  // namespace infuse::python
