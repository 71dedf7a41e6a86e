// JSON Lines that one program wrote mostly differ only in their values. Such lines are a table whose cells have a fixed
// text before and after each value, so they can be read a block at a time.
#pragma once

#include <optional>
#include <string>

#include "read/block/line_block.hpp"
#include "read/block/row_block.hpp"
#include "read/fields/columns.hpp"

namespace infuse::io {

/// Reads the lines that look like one sample, and stops before any other.
class SimilarLines {
 public:
  /// The sample is a sound record of so many members, and the layout says which are its fields. It gives nothing unless
  /// the sample is a flat object. The parsers and the mark must outlive the result.
  static std::optional<SimilarLines> like(std::string_view sample, std::size_t members, const ColumnLayout& layout,
                                          std::span<CellParser* const> parsers, const DecimalMark& mark);

  // These are as in `PlainRows`.
  RowBlock read(Lines& lines);
  std::span<const Time> read_times(Lines& lines);

 private:
  struct Member {
    std::string before;
    std::string after;
    bool is_string = false;
    bool is_fixed = false;  // Its value says how to read the line, so it is part of `before`.
    bool is_read = false;
    bool is_id = false;
  };

  SimilarLines(std::vector<Member> members, const ColumnLayout& layout, const DecimalMark& mark)
      : members_(std::move(members)),
        record_(layout.record),
        member_of_field_(layout.columns),
        mark_(&mark),
        block_(',', '\\', members_.size()) {}

  static std::optional<Member> member_from(std::string_view piece, bool is_last);
  [[nodiscard]] CellColumn values_of(std::size_t member, std::size_t rows) const;
  [[nodiscard]] std::size_t count_alike(std::size_t member, std::size_t rows) const;
  [[nodiscard]] std::size_t count_with_sound_strings(std::size_t rows) const;
  std::size_t count_with_sound_tokens(std::size_t member, std::size_t rows);
  [[nodiscard]] std::size_t count_with_plain_ids(std::size_t member, std::size_t rows) const;
  std::size_t parse(std::span<ParsedColumn> fields, std::size_t rows);
  [[nodiscard]] std::size_t member_of(const ParsedColumn& field) const {
    return member_of_field_[static_cast<std::size_t>(&field - fields_.data())];
  }

  std::vector<Member> members_;
  const RecordInfo* record_;
  std::vector<std::size_t> member_of_field_;
  const DecimalMark* mark_;
  std::size_t quotes_per_line_ = 0;
  LineBlock block_;
  std::vector<ParsedColumn> fields_;
  std::vector<ParsedColumn*> unfinished_;
  std::vector<double> unread_numbers_;
  std::vector<std::uint8_t> are_unusual_;
};

}  // namespace infuse::io
