// Turns JSON into entries: our own forms, Telegraf's, and the two that the Java INFUSE reads. The line protocol is read
// as Telegraf's JSON.
#include "read/fields/record_parsers.hpp"
#include "read/folding.hpp"
#include "read/json/json_items.hpp"
#include "read/json/json_keys.hpp"
#include "read/json/json_values.hpp"
#include "read/json/line_protocol.hpp"
#include "read/json/similar_lines.hpp"
#include "read/reader.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw BadRecord(message); }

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
  JsonReader(std::unique_ptr<Lines> own_lines, const Rules& rules, const ReadOptions& options, bool is_line_protocol)
      : Reader(std::move(own_lines)),
        rules_(rules),
        options_(options),
        is_line_protocol_(is_line_protocol),
        types_(candidate_types(rules, options)) {}

  RowBlock next_rows() override {
    reads_blocks_ = true;
    const RowBlock block = similar_ ? similar_->read(lines()) : RowBlock{};
    note_block(block.rows);
    return block;
  }

  std::span<const Time> next_times() override {
    reads_blocks_ = true;
    const std::span<const Time> times = similar_ ? similar_->read_times(lines()) : std::span<const Time>{};
    note_block(times.size());
    return times;
  }

  void rebind(const Rules& rules) override {
    similar_.reset();
    keys_.forget();
    parsers_.forget_records();
    advances_.reset();
    types_ = candidate_types(rules, options_);
    rules_ = rules;
  }

  [[nodiscard]] Form form() const override {
    Form form = form_of_text();
    form.has_rows = items_.are_lines();
    return form;
  }

 private:
  void note_block(std::size_t rows) {
    position_ += rows;
    if (rows == 0) return;
    lines_read_singly_ = 0;
    has_read_blocks_ = true;
  }

  /// Where lines do not look alike, trying would be wasted, so the samples grow ever further apart.
  void take_as_sample(std::string_view line, const Entry& entry) {
    constexpr std::uint64_t least_lines_between_samples = 4;
    ++lines_read_singly_;
    const bool is_due = std::has_single_bit(lines_read_singly_) &&
                        (!has_read_blocks_ || lines_read_singly_ >= least_lines_between_samples);
    if (!is_due || is_line_protocol_ || !items_.are_lines() || entry.kind != Entry::Kind::push) return;
    const auto is_timestamp = [this](std::size_t member) {
      return member != ColumnLayout::absent && keys_.is_timestamp(member);
    };
    if (std::ranges::any_of(present_layout_->columns, is_timestamp)) return;
    similar_ =
        SimilarLines::like(line, own_members_, *present_layout_, parsers_.of(*entry.record), parsers_.decimal_mark());
  }

  bool read(Entry& entry) override {
    reads_blocks_ = false;
    entry.start(Entry::Kind::push, 0, 1);
    values_.forget();
    try {
      const std::optional<std::string_view> item = next_item();
      if (!item) return false;
      ++position_;
      entry.line = line();
      read_item(*item, entry);
    } catch (const BadRecord& document_without_records) {
      entry.line = line();
      entry.fault = document_without_records;
    }
    return true;
  }

  void read_item(std::string_view item, Entry& entry) {
    try {
      if (!lines().fault().empty()) refuse(lines().fault());
      read(parse(item, json_), entry);
      take_as_sample(item, entry);
    } catch (const BadRecord& fault) {
      entry.fault = fault;
    } catch (const UsageError& unknown_name) {
      entry.fault.emplace(unknown_name.what());
    }

    // Many may share a line.
    if (items_.are_lines()) return;
    const auto add_position = [this](BadRecord& fault) {
      fault = BadRecord{fmt::format("record {}: {}", position_, fault.what()), fault.field()};
    };
    if (entry.fault) add_position(*entry.fault);
    std::ranges::for_each(entry.refused_values, add_position);
  }

  [[nodiscard]] std::uint64_t line() const { return is_line_protocol_ ? lines().number() : items_.line(); }

  std::optional<std::string_view> take_item(JsonItems& items, Lines& own_lines) const {
    if (!is_line_protocol_) return items.next();
    std::optional<std::string_view> line = own_lines.next();
    while (line && !is_point(*line)) line = own_lines.next();
    return line;
  }

  std::optional<std::string_view> next_item() try {
    const std::optional<std::string_view> item = take_item(items_, lines());
    if (!item) tell_of_absent_keys(true);
    return item;
  } catch (const Stopped&) {
    tell_of_absent_keys(false);
    throw;
  } catch (const TooLong& error) {
    if (position_ > 0 || is_line_protocol_ || !options_.records.empty()) throw;
    throw InputError(error, "; if it holds an array of records, give the path of that with --records");
  }

  void tell_of_absent_keys(bool has_ended) const {
    std::string fault;
    for (const auto& [is_mapped, message] : keys_.never_found()) {
      if (is_mapped && has_ended && fault.empty()) {
        fault = message;
      } else {
        lines().notify(0, "note: " + message);
      }
    }
    if (!fault.empty()) throw InputError(lines().name(), 0, "--map: " + fault);
  }

  element parse(std::string_view item, simdjson::dom::parser& json) const {
    const std::string point = is_line_protocol_ ? point_as_json(item) : "";
    return parse_json(is_line_protocol_ ? point : item, json, items_.are_lines() ? " on a line of its own" : "");
  }

  /// It shows the present record too.
  void show_cells(const RecordParsers::IsWanted& is_wanted, const CellVisitor& visit) {
    // No user sees this fault. It ends the block before this line, which is then read singly.
    if (reads_blocks_) throw BadRecord("it needs a look ahead");
    if (!show_cells_of(*present_layout_, members_, is_wanted, visit)) return;
    try {
      const std::unique_ptr<Lines> preview = lines().preview(Lines::Reach::all);
      JsonItems later{items_, *preview};
      simdjson::dom::parser json;
      KeyFinder keys{options_, nullptr};
      Members members;
      for (bool wants_more = true; wants_more;) {
        try {
          const std::optional<std::string_view> item = take_item(later, *preview);
          if (!item) return;
          const element root = parse(*item, json);
          members.assign(root, "a record");
          wants_more = show_cells_of(keys.find(type_of(members), root, members, true), members, is_wanted, visit);
        } catch (const BadRecord&) {
        } catch (const UsageError&) {
          // A record that will be refused shows nothing.
        }
      }
    } catch (const EndOfPreview&) {
    } catch (const Stopped&) {
    } catch (const InputError&) {
      // The reading itself meets that, once it has taken the records before it.
    }
  }

  static bool show_cells_of(const ColumnLayout& layout, const Members& members,
                            const RecordParsers::IsWanted& is_wanted, const CellVisitor& visit) {
    for (std::size_t field = 0; field < layout.columns.size(); ++field) {
      const FieldInfo& info = layout.record->fields[field];
      if (layout.columns[field] == ColumnLayout::absent || !is_wanted(*layout.record, info)) continue;

      // A number of JSON says nothing of the decimal mark in strings.
      if (info.type != Type::time && !members.values[layout.columns[field]].is_string()) continue;
      std::string cell;
      for (const std::size_t member : layout.columns_of(field)) {
        const element value = members.values[member];
        cell += (cell.empty() ? "" : " ") +
                (value.is_string() ? std::string{trimmed(value.get_string().value_unsafe())} : simdjson::minify(value));
      }
      if (!visit(cell)) return false;
    }
    return true;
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
      entry.time = values_.convert(*advance, parser_of_advances()).get<Time>();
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

  [[nodiscard]] const RecordInfo& type_of(const Members& members) const {
    if (const std::optional<std::string_view> type = members.text("@record")) return rules_.record(*type);
    if (types_.size() == 1) return *types_.front();
    if (types_.empty()) refuse("no record type feeds a context; use \"@add\"");
    if (!is_line_protocol_) refuse("several record types feed contexts; say which with \"@record\" or --record");
    const std::string_view measurement = members.text("name").value();
    for (const RecordInfo* type : types_) {
      if (letters_and_digits(type->name) == letters_and_digits(measurement)) return *type;
    }
    refuse(fmt::format("no record type is named after the measurement {}; say which it is with --record",
                       excerpt(measurement)));
  }

  void read_push(element item, Entry& entry) {
    entry.record = &type_of(members_);
    if (!entry.record->fed && entry.record->name != options_.record)
      refuse(fmt::format("{} feeds no context", entry.record->name));
    entry.id = id_of(members_.find("@id"));
    own_members_ = members_.keys.size();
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
    const ColumnLayout& layout = keys_.find(*entry.record, item, members_, entry.kind == Entry::Kind::push);
    if (layout.id_column != ColumnLayout::absent) entry.id = id_of(&members_.values[layout.id_column]);
    if (!layout.fault.empty()) refuse(layout.fault);
    const std::span<CellParser* const> parsers = parsers_.of(*entry.record);
    present_layout_ = &layout;
    entry.read_values(*entry.record, [&](std::size_t field) {
      const std::size_t member = layout.columns[field];
      if (member == ColumnLayout::absent) return Value{};
      if (keys_.is_timestamp(member) && !layout.joined.contains(field))
        return convert_timestamp(members_.values[member], *parsers[field]);
      return values_.read(layout, field, members_, *parsers[field]);
    });
  }

  /// An advance is written as the records' own times are.
  CellParser& parser_of_advances() {
    if (advances_) return *advances_;
    const FieldInfo field{"@advance", Type::time};
    const auto timed =
        std::ranges::find_if(types_, [](const RecordInfo* type) { return type->time_field().has_value(); });
    FieldReading reading =
        timed == types_.end() ? reading_by(options_, field) : reading_of(**timed, *(*timed)->time_field(), options_);
    return advances_.emplace(field, std::move(reading), parsers_.decimal_mark());
  }

  Value id_of(const element* id) { return id ? values_.convert(*id, ids_) : Value{}; }

  Value convert_timestamp(element value, CellParser& parser) {
    if (is_line_protocol_ && value.is_int64()) {
      try {
        return parser.times().from_unix_time(value.get_int64().value_unsafe());
      } catch (const BadRecord& fault) {
        parser.refuse(fault.what());
      }
    }
    if (!value.is_string() || !parser.reading().time_format.empty()) return values_.convert(value, parser);
    return parser.parse(with_three_digits_of_milliseconds(value.get_string().value_unsafe()));
  }

  void notify(const std::string& note) const { lines().notify(reads_blocks_ ? 0 : line(), note); }

  Rules rules_;
  ReadOptions options_;
  bool is_line_protocol_;
  std::vector<const RecordInfo*> types_;
  JsonItems items_{lines(), options_.records};
  KeyFinder keys_{options_, [this](const std::string& note) { notify(note); }};
  RecordParsers parsers_{
      options_, [this](const std::string& note) { notify(note); },
      [this](const RecordParsers::IsWanted& is_wanted, const CellVisitor& visit) { show_cells(is_wanted, visit); }};
  CellParser ids_{{"@id", Type::text}, {}, parsers_.decimal_mark()};
  std::optional<CellParser> advances_;
  simdjson::dom::parser json_;
  Members members_;
  const ColumnLayout* present_layout_ = nullptr;  // It is that of the record whose values are being read.
  JsonValues values_;
  std::uint64_t position_ = 0;

  std::optional<SimilarLines> similar_;
  std::size_t own_members_ = 0;  // The present record has so many, not counting those within them.
  std::uint64_t lines_read_singly_ = 0;
  bool has_read_blocks_ = false;
  bool reads_blocks_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_json(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options) {
  return std::make_unique<JsonReader>(std::move(lines), rules, options, false);
}

std::unique_ptr<Reader> open_line_protocol(std::unique_ptr<Lines> lines, const Rules& rules,
                                           const ReadOptions& options) {
  return std::make_unique<JsonReader>(std::move(lines), rules, options, true);
}

}  // namespace infuse::io
