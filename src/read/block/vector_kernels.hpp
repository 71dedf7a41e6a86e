// The loops of the reader that use vector instructions. Each is compiled for several instruction sets, and Highway
// picks the best one that the processor has. They may read up to `Lines::padding` bytes past the text that they are
// given.
#pragma once

#include <array>
#include <optional>

#include <infuse/value.hpp>

#include "read/block/cell_column.hpp"
#include "read/time/clock_digits.hpp"

namespace infuse::io {

/// The bytes of so many cells are gathered into words, which are then converted together.
constexpr std::size_t cells_at_once = 256;

struct Separators {
  std::size_t count = 0;
  std::size_t line_ends = 0;  ///< So many of them are CR or LF.
};

/// Writes the offset after each delimiter, CR and LF of the text. `starts` needs room for 64 more than there are bytes.
Separators find_separators(std::string_view text, char delimiter, std::uint32_t* starts);

/// It is `is_ascii` for long texts.
bool has_only_ascii(std::string_view text);

std::size_t count_quotes(std::string_view text);

/// It counts the double quotes, and the bytes below a space.
std::size_t count_quotes_and_controls(std::string_view text);

/// It counts the cells of a row, and gives nothing if that has a double quote. It reads nothing past the row.
std::optional<std::size_t> count_plain_cells(std::string_view row, char delimiter);

/// How a column's numbers may be written. All may have a minus sign, and then up to 15 digits.
struct NumberForm {
  char decimal_mark = 0;  ///< If there is one, it may stand between two digits.
  bool is_json = false;   ///< Then no digit may follow a leading zero, and there is no `-0`.
};

// These set `is_other` to 1 for each cell that has another form, and to 0 for the rest. The results are exactly those
// of `std::from_chars`: up to 15 digits and a power of ten are both doubles, and dividing them rounds once.
void parse_reals(const CellColumn& cells, NumberForm form, double* reals, std::uint8_t* is_other);
void parse_wholes(const CellColumn& cells, NumberForm form, std::int64_t* wholes, std::uint8_t* is_other);

/// It has the arguments of `microseconds_of_day` for some cells.
struct Clocks {
  std::array<std::uint64_t, cells_at_once> clocks;
  std::array<std::uint64_t, cells_at_once> fractions;
  std::array<std::uint64_t, cells_at_once> fraction_sizes;
};

/// Adds each time of day to its day's start. It sets `is_other` as the others do.
void add_clocks(ClockForm form, const Clocks& clocks, std::size_t count, Time* times, std::uint8_t* is_other);

}  // namespace infuse::io
