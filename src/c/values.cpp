#include "c/values.hpp"

#include <fmt/format.h>

#include <cstring>

namespace infuse::c {

Value value_of(const infuse_value& value) {
  switch (value.type) {
    case INFUSE_MISSING:
      return {};
    case INFUSE_REAL:
      return value.real;
    case INFUSE_TEXT:
      return value.size == 0 ? std::string_view{""} : std::string_view{required(value.text, "text"), value.size};
    case INFUSE_INT:
      return value.integer;
    case INFUSE_BOOL:
      return value.integer != 0;
    case INFUSE_TIME:
      return value.integer == INFUSE_NO_TIME ? Value{} : Value{Time{Duration{value.integer}}};
    case INFUSE_DURATION:
      return Duration{value.integer};
    default:
      throw UsageError(fmt::format("a value has the type {}, which is no infuse_type", value.type));
  }
}

void read_fields(const infuse_field* given, std::size_t count, Fields& fields) {
  fields.clear();
  if (count == 0) return;
  for (const infuse_field& field : std::span{required(given, "fields"), count})
    fields.emplace_back(required(field.name, "name"), value_of(field.value));
}

}  // namespace infuse::c

infuse_value infuse_missing() { return {}; }
infuse_value infuse_real(double real) { return {.type = INFUSE_REAL, .real = real}; }
infuse_value infuse_int(int64_t integer) { return {INFUSE_INT, integer, static_cast<double>(integer)}; }
infuse_value infuse_bool(bool truth) { return {INFUSE_BOOL, truth ? 1 : 0}; }
infuse_value infuse_time(int64_t microseconds) { return {INFUSE_TIME, microseconds}; }
infuse_value infuse_duration(int64_t microseconds) { return {INFUSE_DURATION, microseconds}; }

infuse_value infuse_text(const char* text) {
  return text == nullptr ? infuse_missing()
                         : infuse_value{.type = INFUSE_TEXT, .text = text, .size = std::strlen(text)};
}

infuse_value infuse_record_value(const infuse_record* record, const char* field) {
  if (record == nullptr || field == nullptr) return infuse_missing();
  for (const infuse_field& own : std::span{record->fields, record->field_count}) {
    if (std::strcmp(own.name, field) == 0) return own.value;
  }
  return infuse_missing();
}
