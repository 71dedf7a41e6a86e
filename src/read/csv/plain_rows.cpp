#include "read/csv/plain_rows.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>

#include "read/text.hpp"

namespace infuse::io {
namespace {

using Bits = std::uint64_t;
constexpr std::size_t block = 64;
static_assert(block <= Lines::padding);

constexpr std::size_t values_at_once = 512;  // few enough for the nearest cache

/// A bit for each delimiter, and one for each line end or quote.
std::pair<Bits, Bits> scan(const char* bytes, char delimiter) {
  Bits delimiters = 0, stops = 0;
#ifdef __SSE2__
  for (std::size_t at = 0; at < block; at += sizeof(__m128i)) {
    const __m128i some = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
    const auto are = [some](char wanted) { return _mm_cmpeq_epi8(some, _mm_set1_epi8(wanted)); };
    delimiters |= static_cast<Bits>(_mm_movemask_epi8(are(delimiter))) << at;
    stops |= static_cast<Bits>(_mm_movemask_epi8(are('\n') | are('\r') | are('"'))) << at;
  }
#else
  for (std::size_t at = 0; at < block; ++at) {
    delimiters |= Bits{bytes[at] == delimiter} << at;
    stops |= Bits{bytes[at] == '\n' || bytes[at] == '\r' || bytes[at] == '"'} << at;
  }
#endif
  return {delimiters, stops};
}

struct FoundCell {
  std::string_view text;
  const char* line_end = nullptr;  ///< It is null if the line has a quote, lacks the cell, or does not end in time.
};

/// It is quicker than splitting the whole line, since it passes over the delimiters after the cell.
inline FoundCell find_cell(const char* line, const char* end, char delimiter, std::size_t column) {
  const char* start = line;
  const char* cell_end = nullptr;
  for (const char* bytes = line; bytes < end; bytes += block) {
    const auto [delimiters, stops] = scan(bytes, delimiter);
    for (Bits ends = delimiters & (stops ^ (stops - 1)); ends != 0 && !cell_end; ends &= ends - 1) {
      const char* const found = bytes + std::countr_zero(ends);
      if (column == 0) {
        cell_end = found;
      } else {
        --column;
        start = found + 1;
      }
    }
    if (stops == 0) continue;
    const char* const stop = bytes + std::countr_zero(stops);
    if (column > 0 || stop >= end || *stop == '"') return {};
    return {{start, cell_end ? cell_end : stop}, stop};
  }
  return {};
}

}  // namespace

PlainRows::PlainRows(char delimiter, std::span<const std::string> header, const ColumnLayout& layout,
                     std::span<CellParser* const> parsers)
    : delimiter_(delimiter),
      header_(header),
      layout_(layout),
      starts_(header.size() + block + 1),
      ids_(1 + values_at_once / (1 + layout.columns.size())) {
  values_.resize(ids_.size() * layout.columns.size());
  for (std::size_t field = 0; field < parsers.size(); ++field) {
    const std::size_t column = layout.columns[field];
    cells_.push_back({column, column == ColumnLayout::absent ? nullptr : parsers[field]});
  }
}

/// Returns the line's end, or null if it is not plain or does not end before `end`.
inline const char* PlainRows::split(const char* line, const char* end) {
  const char** next = starts_.data();
  const char** const last = next + header_.size();
  *next++ = line;
  for (const char* bytes = line; bytes < end && next <= last; bytes += block) {
    const auto [delimiters, stops] = scan(bytes, delimiter_);
    for (Bits ends = delimiters & (stops ^ (stops - 1)); ends != 0; ends &= ends - 1) {
      *next++ = bytes + 1 + static_cast<unsigned>(std::countr_zero(ends));
    }
    if (stops == 0) continue;
    const char* const stop = bytes + std::countr_zero(stops);
    *last = stop + 1;
    return next == last && stop < end && *stop != '"' ? stop : nullptr;
  }
  return nullptr;
}

/// The careful reader takes over the present row, of which these first values have been read.
void PlainRows::expect_again(std::span<const Value> values) {
  for (std::size_t field = 0; field < values.size(); ++field) {
    if (values[field].type() == Type::time)
      cells_[field].parser->times().expect_again(trimmed(cell(cells_[field].column)), values[field].get<Time>());
  }
}

RowBlock PlainRows::read(Lines& lines) {
  const std::string_view text = lines.unread();
  const char *line = text.data(), *const end = line + text.size(), *last_end = nullptr;
  const std::string_view first_name = header_.front();
  const char* const* const starts = starts_.data();
  Value* value = values_.data();
  std::size_t count = 0;
  try {
    for (const char* line_end = nullptr; count < ids_.size() && (line_end = split(line, end)); ++count) {
      // Such a row may be blank, or a repeat of the header.
      if (const std::string_view first = cell(0); first.empty() || is_blank(first.front()) || first == first_name)
        break;

      // The value of a column that is absent stays missing.
      for (const auto& [column, parser] : cells_) {
        if (parser) parser->parse_padded(starts[column], starts[column + 1] - 1, *value);
        ++value;
      }
      if (layout_.id_column != ColumnLayout::absent)
        ids_[count] = cell(layout_.id_column).empty() ? Value{} : Value{cell(layout_.id_column)};
      last_end = line_end;
      line = line_end + (line_end[0] == '\r' && line_end[1] == '\n' ? 2 : 1);
    }
  } catch (const BadRecord&) {
    Value* const row = values_.data() + count * cells_.size();
    expect_again({row, value});
  }
  const std::uint64_t first_line = lines.number() + 1;
  if (count > 0) lines.skip_through(last_end, count);
  return {layout_.record, first_line, std::span{values_}.first(count * cells_.size()), std::span{ids_}.first(count)};
}

std::span<const Time> PlainRows::read_times(Lines& lines) {
  const std::optional<std::size_t> field = layout_.record->time_field();
  times_.clear();
  if (!field) return times_;
  const Cell& time = cells_[*field];
  const std::string_view text = lines.unread();
  const char* line = text.data();
  const char* const end = line + text.size();
  const char* last_end = nullptr;
  try {
    while (times_.size() < values_at_once) {
      const auto [own, line_end] = find_cell(line, end, delimiter_, time.column);
      if (!line_end || own.empty()) break;
      Value value;
      time.parser->parse_padded(own.data(), own.data() + own.size(), value);
      times_.push_back(value.get<Time>());
      last_end = line_end;
      line = line_end + (line_end[0] == '\r' && line_end[1] == '\n' ? 2 : 1);
    }
  } catch (const BadRecord&) {
  }
  if (last_end) lines.skip_through(last_end, times_.size());
  return times_;
}

}  // namespace infuse::io
