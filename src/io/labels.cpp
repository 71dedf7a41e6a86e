#include "io/labels.hpp"

#include "io/cells.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

std::string_view cell_at(std::span<const std::string_view> cells, std::size_t column) {
  return column < cells.size() ? trimmed(cells[column]) : std::string_view{};
}

/// It leaves no trace in the reading itself.
class Trial {
 public:
  Trial(const Layout& layout, const ReadOptions& options)
      : layout_(layout), parser_(options, [](const std::string&) {}) {}

  [[nodiscard]] const CellParser& parser() const { return parser_; }

  bool reads(std::span<const std::string_view> cells, std::size_t field) try {
    std::vector<std::string_view> parts;
    const auto joined = layout_.joined.find(field);
    for (const std::size_t column :
         joined == layout_.joined.end() ? std::vector{layout_.columns[field]} : joined->second)
      parts.emplace_back() = cell_at(cells, column);
    parser_.parse_joined(parts, layout_.record->fields[field], room_);
    return true;
  } catch (const BadRecord&) {
    return parser_.take_doubt();
  }

  bool reads(std::span<const std::string_view> cells) {
    for (std::size_t field = 0; field < layout_.columns.size(); ++field) {
      if (!reads(cells, field)) return false;
    }
    return true;
  }

 private:
  const Layout& layout_;
  CellParser parser_;
  std::string room_;
};

bool starts_like_number(std::string_view cell) {
  const std::size_t digit = cell.find_first_not_of("+-.,");
  return digit != std::string_view::npos && is_digit(cell[digit]);
}

/// Unlike `ISO 8601` and `seconds since 1970-01-01`.
bool may_be_a_time(std::string_view cell) {
  const auto has = [cell](std::string_view part) { return cell.find(part) != std::string_view::npos; };
  return std::ranges::any_of(cell, is_digit) && !has("since") && !has("8601") && !has("(UTC") &&
         !cell.starts_with("UTC") && !cell.starts_with("GMT");
}

}  // namespace

bool is_labels(std::span<const std::string_view> cells, const Header& header, const ReadOptions& options,
               bool follows_labels) {
  Trial trial{header.layout, options};
  std::size_t words = 0;
  bool has_word_for_time = false, has_text = false, repeats_a_name = false;
  for (std::size_t field = 0; field < header.layout.columns.size(); ++field) {
    const FieldInfo& info = header.layout.record->fields[field];
    const std::size_t column = header.layout.columns[field];
    const std::string_view cell = cell_at(cells, column);
    if (trial.parser().says_missing(cell, info)) continue;
    repeats_a_name |= letters_and_digits(cell) == letters_and_digits(header.names[column]);
    has_text |= info.type == Type::text;
    const bool is_unit_of_a_ratio =
        info.type != Type::time && has_word_for_time && (cell == "1" || cell.starts_with("1/"));
    if (info.type == Type::text || is_unit_of_a_ratio) continue;
    if (starts_like_number(cell) || (info.type == Type::time && may_be_a_time(cell)) || trial.reads(cells, field))
      return false;
    ++words;
    has_word_for_time |= info.type == Type::time;
  }
  if (words == 0) return follows_labels && !has_text;
  return has_word_for_time || !has_text || repeats_a_name || (words > 1 && header.lines == 0);
}

/// A decimal comma makes a cell too many as well. Then the row reads as it stands, or its writer quotes nothing.
bool has_row_name(const RowSplitter& row, const Header& header, const ReadOptions& options) {
  const std::span<const std::string_view> cells = row.cells();
  if (header.lines == 0 || !options.columns.empty() || cells.size() != header.names.size() + 1 ||
      is_empty(cells.back()))
    return false;
  return Trial{header.layout, options}.reads(cells.subspan(1)) &&
         ((header.is_quoted && row.starts_with_quote()) || !Trial{header.layout, options}.reads(cells));
}

}  // namespace infuse::io
