#include "read/block/vector_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "read/block/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace infuse::io::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Word = std::uint64_t;

HWY_INLINE Word load_word(const void* bytes) {
  return boost::endian::load_little_u64(static_cast<const unsigned char*>(bytes));
}

/// It gives a bit for each of 64 bytes that is one of these two.
HWY_INLINE Word bits_of(const char* bytes, char a, char b) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  Word bits = 0;
  for (std::size_t first = 0; first < 64; first += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes) + first);
    const auto are_wanted = hn::Or(hn::Eq(some, hn::Set(tag, static_cast<std::uint8_t>(a))),
                                   hn::Eq(some, hn::Set(tag, static_cast<std::uint8_t>(b))));
    std::array<std::uint8_t, sizeof(Word)> own{};
    hn::StoreMaskBits(tag, are_wanted, own.data());
    bits |= load_word(own.data()) << first;
  }
  return bits;
}

/// Writes `first` plus the place of each bit that is set. It may write up to 16 more, which mean nothing.
HWY_INLINE void write_places_of_bits(Word bits, std::uint32_t first, std::uint32_t* places) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::ScalableTag<std::uint32_t> tag;
  for (std::uint32_t part = 0; part < 64; part += 16) {
    const auto own_bits = static_cast<std::uint16_t>(bits >> part);
    const auto are_set = hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&own_bits));
    hn::StoreU(hn::Compress(hn::Add(hn::Iota(tag, 0), hn::Set(tag, first + part)), are_set), tag, places);
    places += hwy::PopCount(own_bits);
  }
#else
  // Writing a few too many is quicker than a loop whose length cannot be predicted.
  constexpr int at_once = 10;
  do {
    for (int written = 0; written < at_once; ++written, bits &= bits - 1)
      *places++ = first + static_cast<std::uint32_t>(std::countr_zero(bits));
  } while (bits != 0);
#endif
}

HWY_INLINE std::size_t count_quotes_and_bytes_below(std::string_view text, std::uint8_t limit) {
  const hn::ScalableTag<std::uint8_t> tag;
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t count = 0;
  std::size_t first = 0;
  for (; first + hn::Lanes(tag) <= text.size(); first += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, bytes + first);
    count += hn::CountTrue(tag, hn::Or(hn::Eq(some, hn::Set(tag, '"')), hn::Lt(some, hn::Set(tag, limit))));
  }
  for (; first < text.size(); ++first) count += bytes[first] == '"' || bytes[first] < limit ? 1 : 0;
  return count;
}

// The numbers are read eight bytes to a word, with no branch, so that the compiler can do several cells at once.

constexpr Word in_each_byte(unsigned char byte) { return Word{0x0101'0101'0101'0101} * byte; }

/// It is all ones if the condition holds, and otherwise 0.
HWY_INLINE Word mask_if(bool condition) { return Word{0} - static_cast<Word>(condition); }

/// Moves the first so many bytes, at most 8, to the word's end, with zeros before them.
HWY_INLINE Word at_end(Word word, Word bytes) { return word << (32 - 4 * bytes) << (32 - 4 * bytes); }

/// It has the lowest bit of each byte that equals the pattern's.
HWY_INLINE Word bytes_equal(Word word, Word pattern) {
  const Word difference = word ^ pattern;
  return ~(((difference & in_each_byte(0x7F)) + in_each_byte(0x7F)) | difference) >> 7 & in_each_byte(1);
}

/// It is 0 if every byte is from 0 to 9.
HWY_INLINE Word non_digits(Word word) {
  return (((word & in_each_byte(0x7F)) + in_each_byte(0x76)) | word) & in_each_byte(0x80);
}

HWY_INLINE Word sum_of_bytes(Word word) {
  word += word >> 32;
  word += word >> 16;
  return (word + (word >> 8)) & 0xFF;
}

/// Neighbours are merged into pairs, fours and then the whole.
HWY_INLINE Word value_of_digits(Word word) {
  word = (word * 10 + (word >> 8)) & 0x00FF'00FF'00FF'00FF;
  word = (word * 100 + (word >> 16)) & 0x0000'FFFF'0000'FFFF;
  return (word & 0xFFFF) * 10'000 + (word >> 32);
}

/// The number is below 2^52. Unlike a cast, this has a vector form on every processor.
HWY_INLINE double as_real(Word number) { return std::bit_cast<double>(number | std::bit_cast<Word>(0x1p52)) - 0x1p52; }

HWY_INLINE double power_of_ten(Word exponent) {
  const auto factor = [exponent](Word bit, double power) HWY_ATTR {
    const Word is_set = mask_if((exponent & bit) != 0);
    return std::bit_cast<double>((std::bit_cast<Word>(power) & is_set) | (std::bit_cast<Word>(1.0) & ~is_set));
  };
  return factor(1, 1e1) * factor(2, 1e2) * factor(4, 1e4) * factor(8, 1e8);
}

/// For each cell, it has the size, the first eight bytes, and for a longer cell the last eight.
struct Gathered {
  std::array<Word, cells_at_once> sizes;
  std::array<Word, cells_at_once> heads;
  std::array<Word, cells_at_once> tails;
};

/// If it is not `IsLong`, no cell has more than eight bytes.
template <bool IsLong, typename Number>
HWY_INLINE void convert(const Gathered& cells, std::size_t count, NumberForm form, Number* HWY_RESTRICT numbers,
                        Word* HWY_RESTRICT faults) {
  constexpr Word zeros = in_each_byte('0');
  const Word marks = in_each_byte(static_cast<unsigned char>(form.decimal_mark)) ^ zeros;
  const Word allows_mark = mask_if(form.decimal_mark != 0);
  const Word is_json = mask_if(form.is_json);

  for (std::size_t cell = 0; cell < count; ++cell) {
    const Word size = cells.sizes[cell] & 15;
    const Word is_negative = mask_if((cells.heads[cell] & 0xFF) == '-');
    const Word head = (cells.heads[cell] ^ zeros) & ~(is_negative & 0xFF);

    // Each digit is now its value. The last eight bytes go to `low`, and those before them to `high`.
    const Word is_long = IsLong ? mask_if(size > 8) : 0;
    const Word own_head = at_end(head, size - (is_long & 8));
    Word high = own_head & is_long;
    Word low = IsLong ? ((cells.tails[cell] ^ zeros) & is_long) | (own_head & ~is_long) : own_head;

    // The digits before the mark move up into its place.
    const Word high_mark = IsLong ? bytes_equal(high, marks) & allows_mark : 0;
    const Word low_mark = bytes_equal(low, marks) & allows_mark;
    const Word has_mark = mask_if((high_mark | low_mark) != 0);
    const Word high_decimals = Word{0} - (high_mark << 8);
    const Word low_decimals = (Word{0} - (low_mark << 8)) | mask_if(high_mark != 0);
    const Word high_stays = high_decimals | ~has_mark;
    const Word low_stays = low_decimals | ~has_mark;
    low = (low & low_stays) | ((low << 8 | high >> 56) & ~low_stays);
    high = (high & high_stays) | (high << 8 & ~high_stays);

    const Word decimals = sum_of_bytes((high_decimals & in_each_byte(1)) + (low_decimals & in_each_byte(1)));
    const Word whole_digits = size + is_negative + has_mark - decimals;
    const Word digits = value_of_digits(low) + (IsLong ? value_of_digits(high) * 100'000'000 : 0);
    const Word starts_with_zero = mask_if((head >> (is_negative & 8) & 0xFF) == 0);
    const Word is_no_json =
        (starts_with_zero & mask_if(whole_digits != 1)) | (is_negative & ~has_mark & mask_if(digits == 0));
    faults[cell] = non_digits(low) | non_digits(high) | cells.sizes[cell] >> 4 | mask_if(whole_digits == 0) |
                   (has_mark & mask_if(decimals == 0)) | (is_json & is_no_json);

    if constexpr (std::is_floating_point_v<Number>) {
      numbers[cell] =
          std::bit_cast<double>(std::bit_cast<Word>(as_real(digits) / power_of_ten(decimals)) | is_negative << 63);
    } else {
      numbers[cell] = static_cast<Number>((digits ^ is_negative) - is_negative);
    }
  }
}

template <typename Number>
HWY_INLINE void parse_numbers(CellColumn cells, NumberForm form, Number* numbers, std::uint8_t* HWY_RESTRICT is_other) {
  Gathered gathered;  // NOLINT(cppcoreguidelines-pro-type-member-init): clearing it would take as long as filling it.
  std::array<Word, cells_at_once> faults;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const char* const text = cells.text + cells.skipped;
  const std::uint32_t around = cells.skipped + cells.trimmed;

  for (std::size_t first = 0; first < cells.rows; first += cells_at_once) {
    const std::size_t count = std::min(cells_at_once, cells.rows - first);
    const std::uint32_t* starts = cells.starts + first * cells.stride;
    for (std::size_t cell = 0; cell < count; ++cell, starts += cells.stride) {
      gathered.sizes[cell] = starts[1] - starts[0] - around;
      gathered.heads[cell] = load_word(text + starts[0]);
    }

    Word longest = 0;
    for (std::size_t cell = 0; cell < count; ++cell) longest = std::max(longest, gathered.sizes[cell]);
    if (longest <= sizeof(Word)) {
      convert<false>(gathered, count, form, numbers + first, faults.data());
    } else {
      starts = cells.starts + first * cells.stride;
      for (std::size_t cell = 0; cell < count; ++cell, starts += cells.stride)
        gathered.tails[cell] =
            load_word(text + starts[0] + std::max(gathered.sizes[cell], sizeof(Word)) - sizeof(Word));
      convert<true>(gathered, count, form, numbers + first, faults.data());
    }
    for (std::size_t cell = 0; cell < count; ++cell) is_other[first + cell] = faults[cell] != 0 ? 1 : 0;
  }
}

}  // namespace

Separators find_separators(std::string_view text, char delimiter, std::uint32_t* starts) {
  Separators found;
  for (std::size_t first = 0; first < text.size(); first += 64) {
    const Word in_text = text.size() - first >= 64 ? ~Word{0} : (Word{1} << (text.size() - first)) - 1;
    const Word line_ends = bits_of(text.data() + first, '\n', '\r') & in_text;
    const Word all = line_ends | (bits_of(text.data() + first, delimiter, delimiter) & in_text);
    std::uint32_t* next = starts + found.count;
    found.count += hwy::PopCount(all);
    found.line_ends += hwy::PopCount(line_ends);

    write_places_of_bits(all, static_cast<std::uint32_t>(first + 1), next);
  }
  return found;
}

bool has_only_ascii(std::string_view text) {
  std::uint8_t bits = 0;
  for (const char byte : text) bits |= static_cast<std::uint8_t>(byte);
  return bits < 0x80;
}

std::size_t count_quotes(std::string_view text) { return count_quotes_and_bytes_below(text, 0); }
std::size_t count_quotes_and_controls(std::string_view text) { return count_quotes_and_bytes_below(text, ' '); }

std::optional<std::size_t> count_plain_cells(std::string_view row, char delimiter) {
  const hn::CappedTag<std::uint8_t, 16> tag;
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(row.data());
  std::size_t cells = 1;
  std::size_t quotes = 0;
  std::size_t first = 0;
  for (; first + hn::Lanes(tag) <= row.size(); first += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, bytes + first);
    cells += hn::CountTrue(tag, hn::Eq(some, hn::Set(tag, static_cast<std::uint8_t>(delimiter))));
    quotes += hn::CountTrue(tag, hn::Eq(some, hn::Set(tag, '"')));
  }
  for (const char byte : row.substr(first)) {
    cells += byte == delimiter ? 1 : 0;
    quotes += byte == '"' ? 1 : 0;
  }
  return quotes == 0 ? std::optional{cells} : std::nullopt;
}

void parse_reals(const CellColumn& cells, NumberForm form, double* reals, std::uint8_t* is_other) {
  parse_numbers(cells, form, reals, is_other);
}

void parse_wholes(const CellColumn& cells, NumberForm form, std::int64_t* wholes, std::uint8_t* is_other) {
  parse_numbers(cells, {.is_json = form.is_json}, wholes, is_other);
}

void add_clocks(ClockForm form, const Clocks& clocks, std::size_t count, Time* HWY_RESTRICT times,
                std::uint8_t* HWY_RESTRICT is_other) {
  std::array<std::int64_t, cells_at_once> of_day;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (std::size_t cell = 0; cell < count; ++cell) {
    of_day[cell] = microseconds_of_day(form, clocks.clocks[cell], clocks.fractions[cell], clocks.fraction_sizes[cell]);
    times[cell] += Duration{of_day[cell]};
  }
  for (std::size_t cell = 0; cell < count; ++cell) is_other[cell] = of_day[cell] < 0 ? 1 : 0;
}

}  // namespace infuse::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace infuse::io {

HWY_EXPORT(find_separators);
HWY_EXPORT(count_quotes);
HWY_EXPORT(count_quotes_and_controls);
HWY_EXPORT(has_only_ascii);
HWY_EXPORT(count_plain_cells);
HWY_EXPORT(parse_reals);
HWY_EXPORT(parse_wholes);
HWY_EXPORT(add_clocks);

Separators find_separators(std::string_view text, char delimiter, std::uint32_t* starts) {
  return HWY_DYNAMIC_DISPATCH(find_separators)(text, delimiter, starts);
}

bool has_only_ascii(std::string_view text) { return HWY_DYNAMIC_DISPATCH(has_only_ascii)(text); }

std::size_t count_quotes(std::string_view text) { return HWY_DYNAMIC_DISPATCH(count_quotes)(text); }

std::size_t count_quotes_and_controls(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(count_quotes_and_controls)(text);
}

std::optional<std::size_t> count_plain_cells(std::string_view row, char delimiter) {
  return HWY_DYNAMIC_DISPATCH(count_plain_cells)(row, delimiter);
}

void parse_reals(const CellColumn& cells, NumberForm form, double* reals, std::uint8_t* is_other) {
  HWY_DYNAMIC_DISPATCH(parse_reals)(cells, form, reals, is_other);
}

void parse_wholes(const CellColumn& cells, NumberForm form, std::int64_t* wholes, std::uint8_t* is_other) {
  HWY_DYNAMIC_DISPATCH(parse_wholes)(cells, form, wholes, is_other);
}

void add_clocks(ClockForm form, const Clocks& clocks, std::size_t count, Time* times, std::uint8_t* is_other) {
  HWY_DYNAMIC_DISPATCH(add_clocks)(form, clocks, count, times, is_other);
}

}  // namespace infuse::io
#endif
