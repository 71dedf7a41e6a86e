// Makes rows of JSON objects, with a column for each path that leads to a value.
#include <simdjson.h>

#include <deque>

#include "read/error.hpp"
#include "read/json/json_items.hpp"
#include "read/json/line_protocol.hpp"
#include "read/raw/raw_rows.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

class ObjectFlattener {
 public:
  /// It is empty for an item that is no record.
  std::span<const RawCell> cells_of(std::string_view item) {
    cells_.clear();
    texts_.clear();
    simdjson::dom::element root;
    if (json_.parse(item.data(), item.size()).get(root) != simdjson::SUCCESS &&
        json_.parse(within_parsers_reach(item)).get(root) != simdjson::SUCCESS)
      return {};
    if (!root.is_object()) return {};

    // The readers look for a field among Telegraf's fields and tags by themselves.
    const bool has_layers = root["fields"].is_object();
    const simdjson::dom::object members = root.get_object().value_unsafe();
    for (const auto [key, value] : members) {
      const bool is_layer = has_layers && value.is_object() && (key == "fields" || key == "tags");
      if (!key.starts_with('@')) add(is_layer ? "" : std::string{key}, value, 1);
    }
    return cells_;
  }

 private:
  static constexpr std::size_t deepest = 8;

  // A longer array is a waveform or a list, and no set of fields.
  static constexpr std::size_t longest_array = 8;

  void add(const std::string& path, simdjson::dom::element value, std::size_t depth) {
    if (depth > deepest) return;
    if (value.is_object()) {
      const simdjson::dom::object members = value.get_object().value_unsafe();
      for (const auto [key, member] : members) {
        const bool fits_in_a_path = path.empty() || key.find_first_of(".[") == std::string_view::npos;
        if (fits_in_a_path) add(fmt::format("{}{}{}", path, path.empty() ? "" : ".", key), member, depth + 1);
      }
    } else if (value.is_array()) {
      const simdjson::dom::array items = value.get_array().value_unsafe();
      if (items.size() > longest_array) return;
      std::size_t place = 0;
      for (const simdjson::dom::element item : items) add(fmt::format("{}[{}]", path, place++), item, depth + 1);
    } else {
      const std::string_view text =
          value.is_string() ? value.get_string().value_unsafe() : texts_.emplace_back(simdjson::minify(value));
      cells_.push_back({texts_.emplace_back(path), trimmed(text)});
    }
  }

  simdjson::dom::parser json_;
  std::vector<RawCell> cells_;
  std::deque<std::string> texts_;
};

}  // namespace

void read_raw_json(Lines& lines, const ReadOptions& options, bool is_line_protocol, const RawRowVisitor& visit) {
  JsonItems items{lines, options.records};
  ObjectFlattener flattener;
  while (true) {
    try {
      const std::optional<std::string_view> item = is_line_protocol ? lines.next() : items.next();
      if (!item) return;
      if (is_line_protocol && !is_point(*item)) continue;
      const std::span<const RawCell> cells = flattener.cells_of(is_line_protocol ? point_as_json(*item) : *item);
      if (!cells.empty()) visit(cells);
    } catch (const BadRecord&) {
      // A reader that has rules refuses it, and says why.
    }
  }
}

}  // namespace infuse::io
