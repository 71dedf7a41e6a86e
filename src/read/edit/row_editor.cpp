#include "read/edit/row_editor.hpp"

#include <algorithm>

#include "read/fields/columns.hpp"

namespace infuse::io {

std::unique_ptr<RowEditor> make_row_editor(const Form& form, const Rules& rules, const ReadOptions& options) {
  const std::vector<std::string_view> names(form.header.begin(), form.header.end());
  const std::vector<const RecordInfo*> types = candidate_types(rules, options);

  std::vector<std::string> fields;
  for (const RecordInfo* record : types) {
    const bool is_in_table = types.size() == 1 || match_columns(*record, names, options, true).fault.empty();
    if (form.is_table() && !is_in_table) continue;
    for (const std::string& field : record->checked) {
      if (std::ranges::count(fields, field) == 0) fields.push_back(field);
    }
  }
  return form.is_table() ? make_table_editor(form, std::move(fields), options) : make_json_editor(fields, options);
}

}  // namespace infuse::io
