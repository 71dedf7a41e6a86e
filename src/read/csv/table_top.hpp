#pragma once

#include "read/csv/header.hpp"

namespace infuse::io {

/// What stands before a table's records, or between the first of them: titles, the header, and rows of units.
class TableTop {
 public:
  /// The options must outlive it.
  TableTop(const ReadOptions& options, std::vector<const RecordInfo*> types)
      : options_(options), types_(std::move(types)) {}

  /// Works all that out by previews, and then takes the lines before the first record. False if there is no row at all.
  bool read(Lines& lines);

  /// It matches the header to other rules, also while `read` waits. Throws InputError if the header does not fit them.
  void rebind(std::vector<const RecordInfo*> types, const std::string& file);

  /// Whether the present row is a header or units, and no record. Logs repeat them. It must see every row.
  bool is_header_or_labels(const TableRows& rows);

  /// Gives the rows a first column with no name, in which R writes their names.
  void add_row_names();

  [[nodiscard]] std::optional<Header>& header() { return header_; }
  [[nodiscard]] const std::optional<Header>& header() const { return header_; }

  /// The last line of the header and of any rows of units under it, or 0.
  [[nodiscard]] std::uint64_t last_line() const { return last_line_; }

 private:
  void find_labels(const Lines& lines);
  bool takes_better_header(const TableRows& rows);
  bool takes_as_labels(const TableRows& rows, const Lines& lines);
  [[nodiscard]] std::uint64_t first_record_above(const Lines& lines) const;
  [[nodiscard]] ColumnLayout layout_by_names(const RecordInfo& record) const;

  const ReadOptions& options_;
  std::vector<const RecordInfo*> types_;
  std::optional<Header> header_;
  std::vector<std::string> written_header_;  // It is kept if that is not what names the columns.
  std::vector<std::vector<std::string>> labels_;
  std::size_t next_label_ = SIZE_MAX;  // After a repeat of the header, this is the row of labels that may follow.
  std::uint64_t last_line_ = 0;
};

}  // namespace infuse::io
