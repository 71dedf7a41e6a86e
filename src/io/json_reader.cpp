// JSON Lines: our own forms, and the two that the Java INFUSE reads.
#include <simdjson.h>

#include <deque>

#include "io/cells.hpp"
#include "io/columns.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

using simdjson::dom::element;
using simdjson::dom::object;

[[noreturn]] void refuse(const std::string& message) { throw BadRecord("shape", message); }

/// Python writes a missing number as a bare NaN, which is not JSON.
std::string with_nan_as_null(std::string_view line) {
  std::string json;
  bool in_string = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!in_string && line.substr(at).starts_with("NaN")) {
      json += "null";
      at += 2;
      continue;
    }
    json += line[at];
    if (line[at] == '"') in_string = !in_string;
    if (line[at] == '\\' && at + 1 < line.size()) json += line[++at];
  }
  return json;
}

/// An object's keys and values, which can be looked through many times.
struct Members {
  std::vector<std::string_view> keys;
  std::vector<element> values;

  void assign(element from, std::string_view what) {
    object members;
    if (from.get(members) != simdjson::SUCCESS) refuse(fmt::format("{} must be a JSON object", what));
    keys.clear();
    values.clear();
    for (const auto [key, value] : members) {
      keys.push_back(key);
      values.push_back(value);
    }
  }

  [[nodiscard]] const element* find(std::string_view key) const {
    const auto found = std::ranges::find(keys, key);
    return found == keys.end() ? nullptr : &values[static_cast<std::size_t>(found - keys.begin())];
  }

  [[nodiscard]] std::optional<std::string_view> text(std::string_view key) const {
    const element* value = find(key);
    if (value && !value->is_string()) refuse(fmt::format("\"{}\" must be a string", key));
    return value ? std::optional{value->get_string().value_unsafe()} : std::nullopt;
  }
};

class JsonReader final : public Reader {
 public:
  JsonReader(Lines lines, const Rules& rules, const ReadOptions& options)
      : lines_(std::move(lines)),
        rules_(rules),
        options_(options),
        types_(candidate_types(rules, options)),
        parser_(options.times, options.decimal_mark) {}

  bool next(Entry& entry) override {
    std::optional<std::string_view> line;
    while ((line = lines_.next()) && trimmed(*line).empty()) {
    }
    if (!line) return false;
    entry.kind = Entry::Kind::push;
    entry.line = lines_.number();
    entry.fault.reset();
    texts_.clear();
    try {
      read(parse(*line), entry);
    } catch (const BadRecord& fault) {
      entry.fault = fault;
    } catch (const UsageError& unknown_name) {
      entry.fault.emplace("name", unknown_name.what());
    }
    return true;
  }

  void rebind(const Rules& rules, const ReadOptions& options) override {
    std::tie(rules_, options_, types_) = std::tuple{rules, options, candidate_types(rules, options)};
    layouts_.clear();
  }

  [[nodiscard]] Form form() const override { return {lines_.encoding(), lines_.has_byte_order_mark()}; }

 private:
  element parse(std::string_view line) {
    element root;
    const simdjson::error_code error = json_.parse(line.data(), line.size()).get(root);
    if (error == simdjson::SUCCESS) return root;
    const std::string mended = with_nan_as_null(line);
    if (json_.parse(mended.data(), mended.size()).get(root) == simdjson::SUCCESS) return root;
    if (error == simdjson::DEPTH_ERROR)
      refuse(fmt::format("nested more deeply than the limit of {} levels", json_.max_depth()));
    refuse(fmt::format("not one JSON value on a line of its own: {}", simdjson::error_message(error)));
  }

  void read(element root, Entry& entry) {
    if (!root.is_array()) return read_object(root, entry);
    entry.kind = Entry::Kind::group;
    entry.group.clear();
    const simdjson::dom::array items = root.get_array().value_unsafe();
    for (const element item : items) {
      Entry& change = entry.group.emplace_back(Entry{.line = entry.line});
      read_object(item, change);
      if (change.kind != Entry::Kind::add && change.kind != Entry::Kind::remove) {
        refuse(
            "an array is one atomic step, and holds only \"@add\" and \"@remove\"; write each record on a line of its "
            "own");
      }
    }
  }

  void read_object(element item, Entry& entry) {
    members_.assign(item, "a record");
    const std::optional<std::string_view> added = members_.text("@add"), removed = members_.text("@remove");
    const element* advance = members_.find("@advance");
    if (int{added.has_value()} + int{removed.has_value()} + int{advance != nullptr} > 1)
      refuse("it has more than one of \"@add\", \"@remove\" and \"@advance\"");
    if (advance) {
      entry.kind = Entry::Kind::advance;
      entry.time = convert(*advance, {"@advance", Type::time}).get<Time>();
    } else if (added || removed) {
      start_change(added.has_value(), added ? *added : *removed, entry);
      entry.id = id_of(members_.find("@id"));
      if (added) read_fields(entry, nullptr);
    } else if (members_.find("changeType") && members_.find("patternId") && members_.find("context")) {
      read_java_change(entry);
    } else {
      read_push(entry);
    }
  }

  void read_push(Entry& entry) {
    const std::optional<std::string_view> type = members_.text("@record");
    if (!type && types_.size() != 1) {
      refuse(types_.empty() ? "no record type feeds a context; use \"@add\""
                            : "several record types feed contexts; say which with \"@record\" or --record");
    }
    entry.record = type ? &rules_.record(*type) : types_.front();
    if (!entry.record->fed && entry.record != options_.record)
      refuse(fmt::format("{} feeds no context", entry.record->name));
    entry.id = id_of(members_.find("@id"));
    const element *java_fields = members_.find("fields"), *java_time = members_.find("timestamp");
    if (!java_fields || !java_fields->is_object()) return read_fields(entry, nullptr);
    const std::optional<element> time = java_time ? std::optional{*java_time} : std::nullopt;
    members_.assign(*java_fields, "\"fields\"");
    read_fields(entry, time ? &*time : nullptr);
  }

  void read_java_change(Entry& entry) {
    const std::string_view change = *members_.text("changeType");
    if (change != "+" && change != "-" && change != "u") refuse(R"("changeType" must be "+", "-" or "u")");
    start_change(change != "-", *members_.text("patternId"), entry);
    members_.assign(*members_.find("context"), "\"context\"");
    entry.id = id_of(members_.find("contextId"));
    if (entry.kind == Entry::Kind::remove) return;
    if (const element* fields = members_.find("fields")) members_.assign(*fields, "\"fields\"");
    read_fields(entry, nullptr);
  }

  void start_change(bool adds, std::string_view context, Entry& entry) const {
    entry.kind = adds ? Entry::Kind::add : Entry::Kind::remove;
    entry.context = &rules_.context(context);
    entry.record = entry.context->record;
    if (!entry.context->managed) {
      refuse(fmt::format(
          "{} is not a managed context, so nothing can be added to it or removed; see also 'infuse import --managed'",
          context));
    }
  }

  /// From the members. A Java line has its time beside them.
  void read_fields(Entry& entry, const element* time) {
    const std::vector<FieldInfo>& fields = entry.record->fields;
    const auto time_field = std::ranges::find(fields, Type::time, &FieldInfo::type);
    if (time && time_field != fields.end()) {
      if (const element* own = members_.find(time_field->name)) {
        members_.values[static_cast<std::size_t>(own - members_.values.data())] = *time;
      } else {
        members_.keys.emplace_back(time_field->name);
        members_.values.push_back(*time);
      }
    }
    const Layout& layout = layout_for(*entry.record);
    if (!layout.fault.empty()) refuse(layout.fault);
    entry.values.resize(fields.size());
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const std::size_t member = layout.columns[field];
      entry.values[field] = member == Layout::absent ? Value{} : convert(members_.values[member], fields[field]);
    }
    if (layout.id_column != Layout::absent) entry.id = id_of(&members_.values[layout.id_column]);
  }

  /// Lines mostly repeat the keys of one that came shortly before.
  const Layout& layout_for(const RecordInfo& record) {
    constexpr std::size_t remembered = 16;
    for (const auto& [keys, layout] : layouts_) {
      if (layout.record == &record && std::ranges::equal(keys, members_.keys)) return layout;
    }
    if (layouts_.size() == remembered) layouts_.pop_back();
    layouts_.emplace_front(std::vector<std::string>(members_.keys.begin(), members_.keys.end()),
                           match_columns(record, members_.keys, options_, false));
    return layouts_.front().second;
  }

  Value id_of(const element* id) {
    if (!id || id->is_null()) return {};
    return convert(*id, {"@id", Type::text});
  }

  /// The checker refuses a missing value and a real that is no int, so those are passed on.
  Value convert(element value, const FieldInfo& field) {
    if (value.is_string()) {
      const std::string_view text = value.get_string().value_unsafe();
      return field.type == Type::text ? Value{text} : parser_.parse(text, field);
    }
    if (value.is_null() && (field.optional || field.type != Type::time)) return {};
    if (value.is_bool() && field.type == Type::boolean) return value.get_bool().value_unsafe();
    if (value.is_number() && field.type != Type::text && field.type != Type::boolean) {
      const Value number =
          value.is_int64() ? Value{value.get_int64().value_unsafe()} : Value{value.get_double().value_unsafe()};
      return field.type == Type::time ? parser_.count_as_time(number, field) : number;
    }
    const std::string& spelt = texts_.emplace_back(simdjson::minify(value));
    if (value.is_int64() || value.is_uint64()) return parser_.parse(spelt, field);
    refuse_field(field, fmt::format("{} is of the wrong type", excerpt(spelt)));
  }

  Lines lines_;
  Rules rules_;
  ReadOptions options_;
  std::vector<const RecordInfo*> types_;
  CellParser parser_;
  simdjson::dom::parser json_;
  Members members_;
  std::deque<std::string> texts_;  // numbers that are wanted as text
  std::deque<std::pair<std::vector<std::string>, Layout>> layouts_;
};

}  // namespace

std::unique_ptr<Reader> open_json_lines(Lines lines, const Rules& rules, const ReadOptions& options) {
  return std::make_unique<JsonReader>(std::move(lines), rules, options);
}

}  // namespace infuse::io
