#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "read/fields/field_options.hpp"

namespace infuse::io {

/// Where a record's fields are among a table's columns, or among an object's keys.
struct ColumnLayout {
  static constexpr std::size_t absent = -1;

  const RecordInfo* record = nullptr;
  std::vector<std::size_t> columns;  ///< It is indexed by field. One that joins several has its first here.
  std::map<std::size_t, std::vector<std::size_t>> joined;  ///< All the columns of each field that does.
  std::size_t id_column = absent;
  std::size_t matched = 0;
  std::string fault;  ///< Why the names cannot be used: a field that must be there is not, or is there twice.

  /// The record's time has taken a first column with no name, which may turn out to hold no times.
  bool has_unnamed_time = false;

  /// It is empty for a field that is absent.
  [[nodiscard]] std::vector<std::size_t> columns_of(std::size_t field) const;
};

/// A field takes the column of exactly the name that it wants; failing that, of that name in another case; failing
/// that, of that name but for spaces and punctuation; failing that, `A+B` takes both. `A#2` is the second column called
/// A, and
/// `#2` the second of all. A header must also have every column that an optional field is mapped to.
ColumnLayout match_columns(const RecordInfo& record, std::span<const std::string_view> names,
                           const ReadOptions& options, bool is_header);

/// The parts of `A+B`, or nothing for a name with no plus.
std::vector<std::string> parts_of(const std::string& name);

/// A name by which `--map` would find just this column.
std::string name_for_map(std::span<const std::string_view> names, std::size_t column);

std::string missing_field(const FieldInfo& field, std::string_view wanted, std::span<const std::string_view> names);

}  // namespace infuse::io
