#include "read/json/similar_lines.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "read/error.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

constexpr NumberForm json_number{.decimal_mark = '.', .is_json = true};

/// `from_chars` takes more than JSON allows, such as `01`, `.5`, `1.` and `inf`.
bool has_form_of_json_number(std::string_view token) {
  if (token.starts_with('-')) token.remove_prefix(1);
  if (token.empty() || !is_digit(token[0]) || (token[0] == '0' && token.size() > 1 && is_digit(token[1]))) return false;
  const std::size_t point = token.find('.');
  return point == std::string_view::npos || (point + 1 < token.size() && is_digit(token[point + 1]));
}

/// It takes a value that is no string. It gives nothing for one that is no JSON, or that needs the careful reader.
std::optional<Value> value_of_token(std::string_view token) {
  if (token == "null") return Value{};
  if (token == "true" || token == "false") return Value{token == "true"};
  if (!has_form_of_json_number(token)) return std::nullopt;
  if (std::ranges::all_of(token.substr(1), is_digit)) {
    const std::optional<std::int64_t> whole = parse_all<std::int64_t>(token);
    return whole ? std::optional<Value>{*whole} : std::nullopt;
  }
  const std::optional<double> real = parse_all<double>(token);
  return real && std::isfinite(*real) ? std::optional<Value>{*real} : std::nullopt;
}

Value read_token(CellParser& parser, std::string_view token) {
  const std::optional<Value> given = value_of_token(token);
  const FieldInfo& field = parser.field();
  const bool is_of_wrong_kind = !given || (given->type() == Type::boolean && field.type != Type::boolean) ||
                                (!given->missing() && field.type == Type::text);
  const Value value = is_of_wrong_kind ? Value{} : parser.convert(*given);
  const bool fits = value.missing() ? field.optional : value.type() == field.type || field.type == Type::real;
  if (is_of_wrong_kind || !fits) throw BadRecord("it needs the careful reader");
  return value;
}

/// Compares the starts of many texts with one, a word at a time. It may read eight bytes past a text.
class Affix {
 public:
  explicit Affix(std::string_view text) : text_(text) {
    const std::size_t size = std::min(text.size(), sizeof words_);
    std::memcpy(words_.data(), text.data(), size);
    std::memset(masks_.data(), 0xFF, size);
  }

  [[nodiscard]] bool is_at(const char* bytes) const {
    std::array<std::uint64_t, 2> own{};
    std::memcpy(own.data(), bytes, sizeof own);
    const bool starts_alike = (((own[0] & masks_[0]) ^ words_[0]) | ((own[1] & masks_[1]) ^ words_[1])) == 0;
    return starts_alike && (text_.size() <= sizeof words_ || std::string_view{bytes, text_.size()} == text_);
  }

 private:
  std::string_view text_;
  std::array<std::uint64_t, 2> words_{};
  std::array<std::uint64_t, 2> masks_{};
};

}  // namespace

/// The piece is what stands between two commas.
std::optional<SimilarLines::Member> SimilarLines::member_from(std::string_view piece, bool is_last) {
  const std::size_t key = piece.find('"');
  const std::size_t key_end = piece.find('"', key + 1);
  const std::size_t start = piece.find_first_not_of(" :", key_end + 1);
  if (key == std::string_view::npos || key_end == std::string_view::npos || start == std::string_view::npos)
    return std::nullopt;
  if (piece.substr(key, key_end - key) == "\"@record") return Member{.before = std::string{piece}, .is_fixed = true};
  const bool is_id = piece.substr(key, key_end - key) == "\"@id";
  if ((piece[key + 1] == '@' && !is_id) || piece[start] == '{' || piece[start] == '[') return std::nullopt;

  const bool is_string = piece[start] == '"';
  const std::size_t end = is_string ? piece.rfind('"') : piece.find_last_not_of(is_last ? " }" : " ") + 1;
  if (end <= start) return std::nullopt;
  return Member{.before = std::string{piece.substr(0, start + (is_string ? 1 : 0))},
                .after = std::string{piece.substr(end)},
                .is_string = is_string,
                .is_id = is_id};
}

std::optional<SimilarLines> SimilarLines::like(std::string_view sample, std::size_t members, const ColumnLayout& layout,
                                               std::span<CellParser* const> parsers, const DecimalMark& mark) {
  const bool has_only_separating_commas = std::cmp_equal(std::ranges::count(sample, ',') + 1, members);
  if (!layout.joined.empty() || !has_only_separating_commas || sample.find('\\') != std::string_view::npos)
    return std::nullopt;

  std::vector<Member> own_members;
  for (std::string_view rest = sample; own_members.size() < members;) {
    const std::string_view piece = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(piece.size() + 1, rest.size()));
    std::optional<Member> member = member_from(piece, own_members.size() + 1 == members);
    if (!member) return std::nullopt;
    own_members.push_back(std::move(*member));
  }
  for (const std::size_t member : layout.columns) {
    if (member == ColumnLayout::absent) continue;
    if (member >= members || own_members[member].is_fixed) return std::nullopt;
    own_members[member].is_read = true;
  }
  if (layout.id_column != ColumnLayout::absent) {
    if (layout.id_column >= members || own_members[layout.id_column].is_fixed) return std::nullopt;
    own_members[layout.id_column].is_id = true;
  }
  if (std::ranges::count_if(own_members, &Member::is_id) > 1) return std::nullopt;

  SimilarLines lines{std::move(own_members), layout, mark};
  lines.quotes_per_line_ = static_cast<std::size_t>(std::ranges::count(sample, '"'));
  for (CellParser* parser : parsers) lines.fields_.emplace_back(*parser);
  return lines;
}

CellColumn SimilarLines::values_of(std::size_t member, std::size_t rows) const {
  CellColumn cells = block_.column(member, rows);
  cells.skipped += static_cast<std::uint32_t>(members_[member].before.size());
  cells.trimmed += static_cast<std::uint32_t>(members_[member].after.size());
  return cells;
}

/// Counts the rows at the front that have the sample's text around this member's value.
std::size_t SimilarLines::count_alike(std::size_t member, std::size_t rows) const {
  const Member& own = members_[member];
  const Affix before{own.before};
  const Affix after{own.after};
  const std::size_t after_size = own.after.size();
  const std::size_t least = own.before.size() + after_size;
  const std::size_t longest_value = own.is_fixed ? 0 : UINT32_MAX;
  const CellColumn cells = block_.column(member, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view cell = cells[row];
    if (cell.size() - least > longest_value || !before.is_at(cell.data())) return row;
    if (after_size > 0 && !after.is_at(cell.data() + cell.size() - after_size)) return row;
  }
  return rows;
}

/// Each of the rows has the sample's quotes. A string is sound if it has no other, and no control character.
std::size_t SimilarLines::count_with_sound_strings(std::size_t rows) const {
  const std::string_view first = block_.text(0, 1);
  const std::size_t per_line = quotes_per_line_ + (first.ends_with("\r\n") ? 2 : 1);
  if (count_quotes_and_controls(block_.text(0, rows)) == rows * per_line) return rows;

  std::size_t row = 0;
  while (count_quotes_and_controls(block_.text(row, row + 1)) == per_line) ++row;
  return row;
}

/// A value that no field reads must still be JSON.
std::size_t SimilarLines::count_with_sound_tokens(std::size_t member, std::size_t rows) {
  unread_numbers_.resize(std::max(unread_numbers_.size(), rows));
  are_unusual_.resize(unread_numbers_.size());
  const CellColumn tokens = values_of(member, rows);
  parse_reals(tokens, json_number, unread_numbers_.data(), are_unusual_.data());
  for (std::size_t row = 0; row < rows; ++row) {
    if (are_unusual_[row] != 0 && !value_of_token(tokens[row])) return row;
  }
  return rows;
}

/// An id is plain if its cell is its text. An empty cell would stand for no id.
std::size_t SimilarLines::count_with_plain_ids(std::size_t member, std::size_t rows) const {
  constexpr std::size_t most_digits = 18;
  const bool is_string = members_[member].is_string;
  const CellColumn ids = values_of(member, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view id = ids[row];
    if (id.empty()) return row;
    if (is_string) continue;
    if (id.size() > most_digits || !std::ranges::all_of(id, is_digit) || !has_form_of_json_number(id)) return row;
  }
  return rows;
}

std::size_t SimilarLines::parse(std::span<ParsedColumn> fields, std::size_t rows) {
  if (rows == 0) return 0;
  unfinished_.clear();
  for (ParsedColumn& field : fields) {
    const std::size_t member = member_of(field);
    if (member == ColumnLayout::absent) {
      field.make_missing(rows);
      continue;
    }

    const Type type = field.parser().field().type;
    const bool is_string = members_[member].is_string;
    const bool has_usual_cells = is_string || type == Type::real || type == Type::integer;
    if (!has_usual_cells) field.leave_all(values_of(member, rows));
    if (!has_usual_cells ||
        field.parse_usual(values_of(member, rows), is_string ? NumberForm{mark_->settled()} : json_number))
      unfinished_.push_back(&field);
  }

  return ParsedColumn::finish(unfinished_, rows, [this](const ParsedColumn& field, std::string_view cell) {
    return members_[member_of(field)].is_string ? field.parser().convert(cell) : read_token(field.parser(), cell);
  });
}

RowBlock SimilarLines::read(Lines& lines) {
  std::size_t rows = block_.split(lines);
  std::optional<std::size_t> id_member;
  for (std::size_t member = 0; member < members_.size() && rows > 0; ++member) {
    rows = count_alike(member, rows);
    const Member& own = members_[member];
    if (own.is_id) {
      rows = count_with_plain_ids(member, rows);
      id_member = member;
    } else if (!own.is_read && !own.is_string && !own.is_fixed) {
      rows = count_with_sound_tokens(member, rows);
    }
  }
  if (rows > 0) rows = count_with_sound_strings(rows);

  RowBlock block{record_, lines.number() + 1, parse(fields_, rows), fields_, &block_};
  if (id_member && block.rows > 0) block.ids = values_of(*id_member, block.rows);
  block_.take(block.rows, lines);
  return block;
}

/// It compares only the members that say what the line is and when. A time too many can at worst cause a needless sort.
std::span<const Time> SimilarLines::read_times(Lines& lines) {
  const std::optional<std::size_t> field = record_->time_field();
  if (!field) return {};
  std::size_t rows = block_.split(lines);
  for (std::size_t member = 0; member < members_.size() && rows > 0; ++member) {
    if (members_[member].is_fixed || member == member_of_field_[*field]) rows = count_alike(member, rows);
  }
  rows = parse({&fields_[*field], 1}, rows);
  block_.take(rows, lines);
  return fields_[*field].times(rows);
}

}  // namespace infuse::io
