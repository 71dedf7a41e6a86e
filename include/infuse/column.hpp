#pragma once

#include <cstddef>
#include <ranges>

#include <infuse/value.hpp>

namespace infuse {

/// One field's values for many records, for `Batch::push_columns`. It is a view, like `std::span`.
class Column {
 public:
  /// A column that is absent, so that every record lacks the field.
  Column() = default;

  /// From a vector, an array or a span of anything that a Value can be made from. An empty `std::optional` is missing.
  template <std::ranges::contiguous_range Range>
    requires std::convertible_to<const std::ranges::range_value_t<Range>&, Value>
  Column(const Range& values)
      : values_(std::ranges::data(values)),
        size_(std::ranges::size(values)),
        read_(&read<std::ranges::range_value_t<Range>>) {}

 private:
  friend class Batch;

  template <typename T>
  static void read(const void* values, std::size_t first, std::size_t count, Value* out, std::size_t stride) {
    for (std::size_t row = 0; row < count; ++row) out[row * stride] = static_cast<const T*>(values)[first + row];
  }

  const void* values_ = nullptr;
  std::size_t size_ = 0;
  void (*read_)(const void*, std::size_t, std::size_t, Value*, std::size_t) = nullptr;
};

}  // namespace infuse
