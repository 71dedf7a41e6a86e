// Turns the values of JSON into those of fields.
#pragma once

#include <deque>

#include "read/fields/cells.hpp"
#include "read/json/json_keys.hpp"

namespace infuse::io {

/// Throws BadRecord, whose message says that it should be one value `where`.
element parse_json(std::string_view text, simdjson::dom::parser& parser, std::string_view where = {});

/// Its calls throw BadRecord.
class JsonValues {
 public:
  /// The checker refuses a missing value and a real that is no int, so those are passed on.
  Value convert(element value, CellParser& parser);

  /// The value of a field that the layout has found among the members.
  Value read(const ColumnLayout& layout, std::size_t field, const Members& members, CellParser& parser);

  /// The texts among the values that it has given last until this is called.
  void forget() { texts_.clear(); }

 private:
  std::deque<std::string> texts_;  // These are not in the JSON as they are.
};

}  // namespace infuse::io
