// The record that a file's columns make, before its values have been measured.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "suggest/column_survey.hpp"
#include "suggest/suggest.hpp"

namespace infuse::suggest {

struct Field {
  std::string name;
  std::string column;
  Type type;
  bool is_optional = true;
  FieldReading reading = {};  ///< It has no `from`.

  /// A line of the record, as in `celsius: real? from "Air Temp" missing -9999`.
  [[nodiscard]] std::string declaration() const;
};

/// A column that could tell the series apart.
struct KeyCandidate {
  Field field;
  bool holds_numbers;
  bool is_named_as_key;
};

struct Omission {
  std::string column;
  std::string reason;  ///< It completes "COLUMN is left out, because ...".
};

struct Layout {
  std::optional<Field> time;
  std::vector<Field> numbers;

  /// A column of whole numbers can be among both these and the numbers, under the same name.
  std::vector<KeyCandidate> keys;
  std::vector<Omission> omissions;
};

/// If the request names the key, there are no other candidates. Throws UsageError for a column that does not exist.
Layout layout_of(const ColumnSurvey& survey, const Request& request);

}  // namespace infuse::suggest
