#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>

#include <infuse/value.hpp>

namespace infuse {

/// One field's values for many records, for `Batch::push_columns`. It is a view, like `std::span`.
class Column {
 public:
  /// A column that is absent, so that every record lacks the field.
  Column() = default;

  /// From a vector, an array or a span of anything that a Value can be made from. An empty `std::optional` is missing.
  /// The quickest are `double`, `std::int64_t`, `std::string_view`, `Time` and `Duration`, for a field of just that
  /// type.
  ///
  /// `missing` is empty, or has 1 for each value that is missing and 0 for each other.
  template <std::ranges::contiguous_range Range>
    requires std::convertible_to<const std::ranges::range_value_t<Range>&, Value>
  Column(const Range& values, std::span<const std::uint8_t> missing = {})
      : values_(std::ranges::data(values)),
        size_(std::ranges::size(values)),
        missing_(missing),
        plain_type_(plain_type_of<std::ranges::range_value_t<Range>>()),
        read_(&read<std::ranges::range_value_t<Range>>) {}

 private:
  friend class Batch;

  template <typename T>
  static constexpr Type plain_type_of() {
    if (std::same_as<T, double>) return Type::real;
    if (std::same_as<T, std::int64_t>) return Type::integer;
    if (std::same_as<T, std::string_view>) return Type::text;
    if (std::same_as<T, Time>) return Type::time;
    return std::same_as<T, Duration> ? Type::duration : Type{};
  }

  template <typename T>
  static void read(const void* values, std::size_t first, std::size_t count, Value* out, std::size_t stride) {
    for (std::size_t row = 0; row < count; ++row) out[row * stride] = static_cast<const T*>(values)[first + row];
  }

  const void* values_ = nullptr;
  std::size_t size_ = 0;
  std::span<const std::uint8_t> missing_;
  Type plain_type_{};
  void (*read_)(const void*, std::size_t, std::size_t, Value*, std::size_t) = nullptr;
};

}  // namespace infuse
