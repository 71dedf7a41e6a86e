#pragma once

#include <map>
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
  std::vector<std::size_t> columns;                        ///< By field; the first, if it joins several.
  std::map<std::size_t, std::vector<std::size_t>> joined;  ///< All the columns of each field that does.
  std::size_t id_column = absent;
  std::size_t matched = 0;
  std::string fault;  ///< Why the names cannot be used: a field that must be there is not, or is there twice.
};

/// A field takes the column of exactly its name; failing that, of its name in another case; failing that, of its name
/// but for spaces and punctuation; failing that, `A+B` takes both. A header must also have every column that an
/// optional field is mapped to.
Layout match_columns(const RecordInfo& record, std::span<const std::string_view> names, const ReadOptions& options,
                     bool is_header);

/// What `--map` gives for a field or for `@id`, or null.
const std::string* mapped(const RecordInfo& record, const std::string& field, const ReadOptions& options);

/// Names that are alike in this can be taken for one another.
std::string letters_and_digits(std::string_view name);

/// The parts of `A+B`, or nothing for a name with no plus.
std::vector<std::string> parts_of(const std::string& name);

std::string missing_field(const FieldInfo& field, std::string_view wanted, std::span<const std::string_view> names);

}  // namespace infuse::io
