// For `clean` and `flag`, which change a little of a row and leave the rest of it byte for byte.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <infuse/flag.hpp>

#include "read/reader.hpp"

namespace infuse::io {

/// The two cells that `flag` adds for one field.
struct FlagCells {
  std::string field;
  Flag flag = Flag::not_evaluated;
  std::string tests = {};  ///< The names of the false tests, with a space between them.
};

/// Rows come and go without their line ends.
class RowEditor {
 public:
  virtual ~RowEditor() = default;

  /// The row must be one that was read as such a record. It gives an empty text if no record is left of it.
  virtual std::string emptied(std::string_view row, const RecordInfo& record, std::size_t field) = 0;

  /// Sets the flags of the rows from now on. They are empty for rows that were refused, and so not evaluated.
  virtual void use_flags(std::span<const FlagCells> flags) = 0;
  virtual void append_flagged(std::string_view row, std::string& to) = 0;

  /// A table's header, with the names of the flags' columns.
  virtual std::string flagged_header(std::string_view header) { return std::string{header}; }
};

/// It edits the rows of an input of this form, which was read with these options.
std::unique_ptr<RowEditor> make_row_editor(const Form& form, const Rules& rules, const ReadOptions& options);

// These are its two kinds. `fields` are those that get flags.
std::unique_ptr<RowEditor> make_table_editor(const Form& form, std::vector<std::string> fields,
                                             const ReadOptions& options);
/// It also takes the line protocol.
std::unique_ptr<RowEditor> make_json_editor(const std::vector<std::string>& fields, const ReadOptions& options);

}  // namespace infuse::io
