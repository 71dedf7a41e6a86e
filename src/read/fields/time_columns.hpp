// A time is often spread over a column of dates and one of clocks. Read alone, the first would put every row at
// midnight, so the two are found by their cells and joined.
#pragma once

#include <functional>

#include "read/fields/columns.hpp"

namespace infuse::io {

/// The cells of some rows.
using Sample = std::vector<std::vector<std::string>>;
constexpr std::size_t sample_rows = 20;

/// Looks at the columns that the layout's times have taken, and joins or rejects them. It returns notes for the user,
/// and sets the layout's fault if they must be asked. It calls `later_rows` only if the first row leaves doubt.
std::vector<std::string> inspect_time_columns(ColumnLayout& layout, std::span<const std::string_view> names,
                                              std::span<const std::string_view> first_row,
                                              const std::function<Sample()>& later_rows, const ReadOptions& options);

}  // namespace infuse::io
