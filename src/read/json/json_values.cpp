#include "read/json/json_values.hpp"

#include "read/error.hpp"
#include "read/json/json_items.hpp"

namespace infuse::io {
namespace {

[[noreturn]] void refuse_type(element value, const CellParser& parser) {
  parser.refuse(fmt::format("{} is of the wrong type{}", excerpt(simdjson::minify(value)),
                            value.is_object() || value.is_array() ? "; --map can name a key or a position in it" : ""));
}

}  // namespace

element parse_json(std::string_view text, simdjson::dom::parser& parser, std::string_view where) {
  element root;
  simdjson::error_code error = parser.parse(text.data(), text.size()).get(root);
  if (error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR && error != simdjson::MEMALLOC) {
    const std::string respelt = within_parsers_reach(text);
    error = parser.parse(respelt.data(), respelt.size()).get(root);
  }
  if (error == simdjson::SUCCESS) return root;
  if (error == simdjson::MEMALLOC) throw std::bad_alloc{};
  if (error == simdjson::DEPTH_ERROR)
    throw BadRecord(fmt::format("nested more deeply than the limit of {} levels", parser.max_depth()));
  throw BadRecord(fmt::format("not one JSON value{}: {}", where, simdjson::error_message(error)));
}

Value JsonValues::convert(element value, CellParser& parser) {
  const FieldInfo& field = parser.field();
  if (value.is_string()) return parser.convert(value.get_string().value_unsafe());
  if (value.is_null() && (field.optional || field.type != Type::time)) return {};
  if (value.is_bool() && field.type == Type::boolean) return value.get_bool().value_unsafe();
  if (value.is_int64() && field.type != Type::text) return parser.convert(value.get_int64().value_unsafe());
  if (value.is_number() && field.type != Type::text) return parser.convert(value.get_double().value_unsafe());
  if (!value.is_int64() && !value.is_uint64()) refuse_type(value, parser);
  return parser.convert(texts_.emplace_back(simdjson::minify(value)));
}

Value JsonValues::read(const ColumnLayout& layout, std::size_t field, const Members& members, CellParser& parser) {
  const auto joined = layout.joined.find(field);
  if (joined == layout.joined.end()) return convert(members.values[layout.columns[field]], parser);

  std::vector<std::string_view> parts(joined->second.size());
  std::ranges::transform(joined->second, parts.begin(), [&](std::size_t member) -> std::string_view {
    const element value = members.values[member];
    if (value.is_string()) return value.get_string().value_unsafe();
    if (value.is_number()) return texts_.emplace_back(simdjson::minify(value));
    if (!value.is_null()) refuse_type(value, parser);
    return "";
  });
  return parser.parse_joined(parts, texts_.emplace_back());
}

}  // namespace infuse::io
