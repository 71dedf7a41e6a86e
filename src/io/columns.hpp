#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/reader.hpp"

namespace infuse::io {

/// Where a record's fields are among a table's columns, or among an object's keys.
struct Layout {
  static constexpr std::size_t absent = -1;

  const RecordInfo* record = nullptr;
  std::vector<std::size_t> columns;  ///< By field.
  std::size_t id_column = absent;
  std::size_t matched = 0;
  std::string fault;  ///< Why the names cannot be used: a field that must be there is not, or is there twice.
};

/// A field takes the column of exactly its name; failing that, of its name in another case; failing that, of its name
/// but for spaces and punctuation. A header must also have every column that an optional field is mapped to.
Layout match_columns(const RecordInfo& record, std::span<const std::string_view> names, const ReadOptions& options,
                     bool is_header);

}  // namespace infuse::io
