// Turns JSON into entries: our own forms, Telegraf's, and the two that the Java INFUSE reads.
#include "io/cells.hpp"
#include "io/json_items.hpp"
#include "io/json_keys.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw BadRecord("shape", message); }

/// In Java's `04:00:00:50`, the last part counts milliseconds.
std::string with_three_digits_of_milliseconds(std::string_view time) {
  const std::size_t digits = time.size() - time.rfind(':') - 1;
  std::string padded{time};
  if (std::ranges::count(time, ':') == 3 && digits > 0 && digits < 3 &&
      time.find_first_of("+T") == std::string_view::npos && std::ranges::count(time, '-') == 2)
    padded.insert(time.size() - digits, 3 - digits, '0');
  return padded;
}

class JsonReader final : public Reader {
 public:
  JsonReader(std::unique_ptr<Lines> own_lines, const Rules& rules, const ReadOptions& options)
      : Reader(std::move(own_lines)),
        rules_(rules),
        options_(options),
        types_(candidate_types(rules, options)),
        parser_(options, [this](const std::string& note) { lines().notify(items_.line(), note); }) {}

  void rebind(const Rules& rules) override {
    keys_.forget();
    std::tie(rules_, types_) = std::tuple{rules, candidate_types(rules, options_)};
  }

  [[nodiscard]] Form form() const override {
    return {.encoding = lines().wide_encoding(),
            .has_byte_order_mark = lines().has_byte_order_mark(),
            .has_rows = items_.are_lines()};
  }

 private:
  bool read(Entry& entry) override {
    const std::optional<std::string_view> item = next_item();
    if (!item) return false;
    entry.kind = Entry::Kind::push;
    entry.line = items_.line();
    entry.id = {};
    entry.fault.reset();
    texts_.clear();
    ++position_;
    try {
      read(parse(*item), entry);
    } catch (const BadRecord& fault) {
      entry.fault = fault;
    } catch (const UsageError& unknown_name) {
      entry.fault.emplace("name", unknown_name.what());
    }
    // Many may share a line.
    if (entry.fault && !items_.are_lines())
      entry.fault = BadRecord{entry.fault->cause(), fmt::format("record {}: {}", position_, entry.fault->what())};
    return true;
  }

  std::optional<std::string_view> next_item() try {
    const std::optional<std::string_view> item = items_.next();
    if (!item) tell_of_absent_keys(true);
    return item;
  } catch (const Stopped&) {
    tell_of_absent_keys(false);
    throw;
  }

  void tell_of_absent_keys(bool has_ended) const {
    std::string fault;
    for (const auto& [is_mapped, message] : keys_.never_found()) {
      is_mapped&& has_ended&& fault.empty() ? void(fault = message) : lines().notify(0, "note: " + message);
    }
    if (!fault.empty()) throw InputError(lines().name(), 0, "--map: " + fault);
  }

  element parse(std::string_view item) {
    if (!lines().fault().empty()) throw BadRecord("encoding", lines().fault());
    element root;
    simdjson::error_code error = json_.parse(item.data(), item.size()).get(root);
    if (error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR) {
      const std::string respelt = within_parsers_reach(item);
      error = json_.parse(respelt.data(), respelt.size()).get(root);
    }
    if (error == simdjson::SUCCESS) return root;
    if (error == simdjson::DEPTH_ERROR)
      refuse(fmt::format("nested more deeply than the limit of {} levels", json_.max_depth()));
    refuse(fmt::format("not one JSON value{}: {}", items_.are_lines() ? " on a line of its own" : "",
                       simdjson::error_message(error)));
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
      if (added) read_fields(item, entry);
    } else if (members_.find("changeType") && members_.find("patternId") && members_.find("context")) {
      read_java_change(entry);
    } else {
      read_push(item, entry);
    }
  }

  void read_push(element item, Entry& entry) {
    const std::optional<std::string_view> type = members_.text("@record");
    if (!type && types_.size() != 1) {
      refuse(types_.empty() ? "no record type feeds a context; use \"@add\""
                            : "several record types feed contexts; say which with \"@record\" or --record");
    }
    entry.record = type ? &rules_.record(*type) : types_.front();
    if (!entry.record->fed && entry.record->name != options_.record)
      refuse(fmt::format("{} feeds no context", entry.record->name));
    entry.id = id_of(members_.find("@id"));
    read_fields(item, entry);
  }

  void read_java_change(Entry& entry) {
    const std::string_view change = *members_.text("changeType");
    if (change != "+" && change != "-" && change != "u") refuse(R"("changeType" must be "+", "-" or "u")");
    start_change(change != "-", *members_.text("patternId"), entry);
    element item = *members_.find("context");
    members_.assign(item, "\"context\"");
    entry.id = id_of(members_.find("contextId"));
    if (entry.kind == Entry::Kind::remove) return;
    if (const element* fields = members_.find("fields")) members_.assign(item = *fields, "\"fields\"");
    read_fields(item, entry);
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

  /// The members are the item's.
  void read_fields(element item, Entry& entry) {
    const std::vector<FieldInfo>& fields = entry.record->fields;
    const Layout& layout = keys_.find(*entry.record, item, members_, entry.kind == Entry::Kind::push);
    if (layout.id_column != Layout::absent) entry.id = id_of(&members_.values[layout.id_column]);
    if (!layout.fault.empty()) refuse(layout.fault);
    entry.values.resize(fields.size());
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const std::size_t member = layout.columns[field];
      const auto joined = layout.joined.find(field);
      entry.values[field] = member == Layout::absent        ? Value{}
                            : joined != layout.joined.end() ? convert_joined(joined->second, fields[field])
                            : keys_.is_java_time(member)    ? convert_java_time(members_.values[member], fields[field])
                                                            : convert(members_.values[member], fields[field]);
    }
  }

  Value id_of(const element* id) {
    if (!id || id->is_null()) return {};
    return convert(*id, {"@id", Type::text});
  }

  Value convert_joined(std::span<const std::size_t> members, const FieldInfo& field) {
    std::vector<std::string_view> parts(members.size());
    std::ranges::transform(members, parts.begin(), [&](std::size_t member) {
      return convert(members_.values[member], {field.name, Type::text})
          .get<std::optional<std::string_view>>()
          .value_or("");
    });
    return parser_.parse_joined(parts, field, texts_.emplace_back());
  }

  Value convert_java_time(element value, const FieldInfo& field) {
    if (!value.is_string() || !options_.time_format.empty()) return convert(value, field);
    return parser_.parse(with_three_digits_of_milliseconds(value.get_string().value_unsafe()), field);
  }

  /// The checker refuses a missing value and a real that is no int, so those are passed on.
  Value convert(element value, const FieldInfo& field) {
    if (value.is_string()) {
      const std::string_view text = value.get_string().value_unsafe();
      if (field.type != Type::text) return parser_.parse(text, field);
      return field.optional && std::ranges::count(options_.missing, text) > 0 ? Value{} : Value{text};
    }
    if (value.is_null() && (field.optional || field.type != Type::time)) return {};
    if (value.is_bool() && field.type == Type::boolean) return value.get_bool().value_unsafe();
    if (value.is_number() && field.type != Type::text && field.type != Type::boolean) {
      return parser_.from_number(
          value.is_int64() ? Value{value.get_int64().value_unsafe()} : Value{value.get_double().value_unsafe()}, field);
    }
    const std::string& spelt = texts_.emplace_back(simdjson::minify(value));
    if (value.is_int64() || value.is_uint64()) return parser_.parse(spelt, field);
    refuse_field(
        field, fmt::format("{} is of the wrong type{}", excerpt(spelt),
                           value.is_object() || value.is_array() ? "; --map can name a key or a position in it" : ""));
  }

  Rules rules_;
  ReadOptions options_;
  std::vector<const RecordInfo*> types_;
  CellParser parser_;
  JsonItems items_{lines()};
  KeyFinder keys_{options_};
  simdjson::dom::parser json_;
  Members members_;
  std::deque<std::string> texts_;  // that are not in the item as they are
  std::uint64_t position_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_json(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options) {
  return std::make_unique<JsonReader>(std::move(lines), rules, options);
}

}  // namespace infuse::io
