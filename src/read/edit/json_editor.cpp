// Edits a line of JSON, or a point of the line protocol.
#include <fmt/format.h>

#include <algorithm>

#include "read/edit/row_editor.hpp"
#include "read/json/json_keys.hpp"
#include "read/json/line_protocol.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

bool is_json(std::string_view row) { return trimmed(row).starts_with('{') || trimmed(row).starts_with('['); }

/// The length of the string, the number or the word at the start.
std::size_t scalar_length(std::string_view text) {
  if (!text.starts_with('"')) return std::min(text.find_first_of(",]} \t"), text.size());
  std::size_t length = 1;
  while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
  return std::min(length + 1, text.size());
}

/// The parser does not say where a value stood. So this gives the same JSON with each scalar's offset as its value.
std::string with_offsets(std::string_view json) {
  std::string edited;
  for (std::size_t offset = 0; offset < json.size();) {
    if (std::string_view{"{}[],: \t"}.find(json[offset]) != std::string_view::npos) {
      edited += json[offset++];
      continue;
    }
    const std::size_t length = scalar_length(json.substr(offset));
    const bool is_key = trimmed(json.substr(offset + length)).starts_with(':');
    edited += is_key ? std::string{json.substr(offset, length)} : std::to_string(offset);
    offset += length;
  }
  return edited;
}

/// A backslash goes before each of these characters.
std::string escaped(std::string_view text, std::string_view special) {
  std::string safe;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) safe += '\\';
    safe += c;
  }
  return safe;
}

class JsonEditor final : public RowEditor {
 public:
  JsonEditor(const std::vector<std::string>& fields, ReadOptions options) : options_(std::move(options)) {
    for (const std::string& field : fields) not_evaluated_.push_back({field});
  }

  std::string emptied(std::string_view row, const RecordInfo& record, std::size_t field) override {
    std::string edited{row};
    if (is_json(row)) {
      std::vector<std::uint64_t> offsets;
      for (const std::size_t member : members_of(with_offsets(row), record, field)) {
        if (members_.values[member].is_uint64()) offsets.push_back(members_.values[member].get_uint64().value_unsafe());
      }
      std::ranges::sort(offsets, std::greater{});
      for (const std::uint64_t offset : offsets) edited.replace(offset, scalar_length(row.substr(offset)), "null");
      return edited;
    }

    for (const std::size_t member : members_of(point_as_json(row), record, field)) {
      if (!edited.empty()) edited = without_member(edited, members_.keys[member]);
    }
    return edited;
  }

  void use_flags(std::span<const FlagCells> flags) override {
    if (flags.empty()) flags = not_evaluated_;
    flags_.assign(flags.begin(), flags.end());
    flag_members_.clear();
    for (const auto& [field, flag, tests] : flags) {
      flag_members_ += fmt::format(",{}:{},{}:{}", syntax::json_quoted(field + "_flag"), static_cast<int>(flag),
                                   syntax::json_quoted(field + "_tests"), syntax::json_quoted(tests));
    }
  }

  void append_flagged(std::string_view row, std::string& to) override {
    // A refused row may be no JSON object, and then has no place for them.
    const bool is_object = trimmed(row).starts_with('{') && trimmed(row).ends_with('}');
    if (!is_object || flags_.empty()) {
      to += is_json(row) ? std::string{row} : flagged_point(row, flags_);
      return;
    }

    const std::size_t end = row.rfind('}');
    const bool has_no_members = trimmed(row.substr(0, end)) == "{";
    to.append(row.substr(0, end)).append(flag_members_, has_no_members ? 1 : 0).append(row.substr(end));
  }

 private:
  /// The places in `members_` of what the field was read from.
  std::vector<std::size_t> members_of(const std::string& json, const RecordInfo& record, std::size_t field) {
    const element root = json_.parse(json).value();
    members_.assign(root, "a record");
    return keys_.find(record, root, members_, true).columns_of(field);
  }

  /// The line protocol has no word for a missing value, and a point needs at least one field.
  static std::string without_member(std::string_view point, std::string_view key) {
    const std::vector<PointMember> members = members_of_point(point);
    const auto own = std::ranges::find(members.rbegin(), members.rend(), key, &PointMember::key);
    if (own == members.rend()) return std::string{point};
    if (own->is_field && std::ranges::count(members, true, &PointMember::is_field) == 1) return {};

    const bool is_first_field = point[own->begin - 1] != ',';
    return std::string{point}.erase(is_first_field ? own->begin : own->begin - 1, own->end - own->begin + 1);
  }

  static std::string flagged_point(std::string_view point, std::span<const FlagCells> flags) try {
    std::string added;
    for (const auto& [field, flag, tests] : flags)
      added += fmt::format(R"(,{0}_flag={1}i,{0}_tests="{2}")", escaped(field, ", =\\"), static_cast<int>(flag),
                           escaped(tests, "\"\\"));
    return std::string{point}.insert(members_of_point(point).back().end, added);
  } catch (const BadRecord&) {
    return std::string{point};
  }

  ReadOptions options_;
  std::vector<FlagCells> not_evaluated_;
  std::vector<FlagCells> flags_;
  std::string flag_members_;  // Each has a comma before it.
  KeyFinder keys_{options_, nullptr};
  simdjson::dom::parser json_;
  Members members_;
};

}  // namespace

std::unique_ptr<RowEditor> make_json_editor(const std::vector<std::string>& fields, const ReadOptions& options) {
  return std::make_unique<JsonEditor>(fields, options);
}

}  // namespace infuse::io
