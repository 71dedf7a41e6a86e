#include "read/messages/message_decoder.hpp"

#include <fmt/ranges.h>

#include "read/text.hpp"

namespace infuse::io {
namespace {

using MessagePart = FieldReading::MessagePart;

/// Devices that share a topic need not share a decimal mark, so none of them may settle it for the others.
ReadOptions with_decimal_mark(ReadOptions options) {
  options.decimal_mark = options.decimal_mark.value_or('.');
  return options;
}

/// A script that publishes a value often leaves a line end after it.
std::string_view cell_of(std::string_view payload) {
  return trimmed(payload.substr(0, payload.find_last_not_of(" \t\r\n") + 1));
}

bool is_text(std::string_view payload) { return syntax::valid_prefix(payload) == payload.size(); }

}  // namespace

MessageDecoder::Route::Route(const RecordInfo& type, const TopicPattern& own_pattern, const ReadOptions& options)
    : record(&type),
      pattern(&own_pattern),
      levels(type.fields.size()),
      places(type.fields.size()),
      in_json{type.name},
      keys(options, nullptr) {
  for (std::size_t level = 0; level < own_pattern.size(); ++level) {
    if (const std::string_view field = field_of_level(own_pattern[level]); !field.empty())
      levels[type.places.find(field)->second] = level;
  }
  for (std::size_t field = 0; field < type.fields.size(); ++field) {
    const FieldReading& reading = type.reading[field];
    if (levels[field]) continue;
    const bool is_in_json = reading.from_message == MessagePart::none || !reading.from.empty();
    reads_bare_payload |= reading.from_message == MessagePart::payload;
    if (!is_in_json) continue;

    // A field that is lacking is no fault here, since the message may be of another type.
    places[field] = in_json.fields.size();
    in_json.fields.push_back({type.fields[field].name, type.fields[field].type, true});
    in_json.reading.push_back(reading);
  }
}

MessageDecoder::MessageDecoder(const Rules& rules, ReadOptions options, Notify notify)
    : rules_(rules),
      options_(with_decimal_mark(std::move(options))),
      notify_(std::move(notify)),
      parsers_(options_, notify_) {
  for (const RecordInfo& record : rules_.records()) {
    for (const TopicPattern& pattern : record.topics) routes_.emplace_back(record, pattern, options_);
  }
}

Entry& MessageDecoder::add_entry() {
  if (entry_count_ == entries_.size()) entries_.emplace_back();
  Entry& entry = entries_[entry_count_++];
  entry.start(Entry::Kind::push, 0, 1);
  return entry;
}

std::span<Entry> MessageDecoder::decode(const MessageView& message) {
  split_topic(message.topic, levels_);
  entry_count_ = 0;
  misfits_.clear();
  values_.forget();
  root_.reset();
  json_fault_.clear();
  if (message.size > max_payload_bytes)
    json_fault_ = fmt::format("{} bytes long, past the limit of {}", message.size, max_payload_bytes);

  bool has_read_payload = false;
  const RecordInfo* last_taken = nullptr;
  for (Route& route : routes_) {
    if (route.record == last_taken || !matches(*route.pattern, levels_)) continue;
    if (std::string reason = try_route(route, message); !reason.empty()) {
      misfits_.push_back({route.record, std::move(reason)});
      continue;
    }
    last_taken = route.record;
    has_read_payload |= route.reads_bare_payload || !route.in_json.fields.empty();
    has_been_heard_of_.insert(route.record);
  }
  if (!misfits_.empty()) refuse_or_note(message, has_read_payload);
  return std::span{entries_}.first(entry_count_);
}

/// A type that reads nothing of the payload, as that of a heartbeat, must not hide that the payload went unchecked.
void MessageDecoder::refuse_or_note(const MessageView& message, bool has_read_payload) {
  constexpr std::size_t most_reasons = 5;
  if (has_read_payload) return;
  if (entry_count_ > 0 && json_fault_.empty()) {
    for (const auto& [record, reason] : misfits_) {
      if (has_been_heard_of_.insert(record).second)
        notify_(fmt::format("note: no message has been a {} yet; one on {} {}", record->name, excerpt(message.topic),
                            reason));
    }
    return;
  }

  std::vector<std::string> reasons;
  for (const auto& [record, reason] : std::span{misfits_}.first(std::min(misfits_.size(), most_reasons)))
    reasons.push_back(fmt::format("as {} it {}", record->name, reason));
  Entry& entry = add_entry();
  entry.reason = Refusal::Reason::bad_message;
  entry.fault.emplace(fmt::format(
      "the message on '{}' {}", syntax::slice(message.topic, 0, 200),
      json_fault_.empty() ? fmt::format("fits no record type: {}", fmt::join(reasons, "; ")) : "is " + json_fault_));
}

/// It is null if the route reads no JSON, or if the payload is no object.
const ColumnLayout* MessageDecoder::find_keys(Route& route, const MessageView& message) {
  if (route.in_json.fields.empty() || !json_fault_.empty()) return nullptr;
  try {
    if (!root_) root_ = parse_json(message.payload, json_);
    if (!root_->is_object()) throw BadRecord("no JSON object; a field reads a bare value with 'from payload'");
  } catch (const BadRecord& fault) {
    json_fault_ = fault.what();
    return nullptr;
  }
  members_.assign(*root_, "the payload");
  return &route.keys.find(route.in_json, *root_, members_, true);
}

bool MessageDecoder::has_value(const Route& route, const ColumnLayout* layout, std::size_t field) const {
  if (layout == nullptr || !route.places[field]) return false;
  const std::size_t member = layout->columns[*route.places[field]];
  return member != ColumnLayout::absent && !members_.values[member].is_null();
}

std::string MessageDecoder::lacking_field(const Route& route, const ColumnLayout* layout, const MessageView& message) {
  const RecordInfo& record = *route.record;
  for (std::size_t field = 0; field < record.fields.size(); ++field) {
    const MessagePart part = record.reading[field].from_message;
    if (route.levels[field] || part == MessagePart::received || has_value(route, layout, field)) continue;
    if (part == MessagePart::payload) {
      if (message.size > max_payload_bytes) return "is too long";
      if (!is_text(message.payload)) return "is not UTF-8";
      CellParser& parser = *parsers_.of(record)[field];

      // An empty message only ends what the broker retains, so it is no empty text.
      const bool is_value = !message.payload.empty() && parser.could_read(cell_of(message.payload));
      if (!record.fields[field].optional && !is_value)
        return fmt::format("has no value for '{}', but {}", record.fields[field].name, excerpt(message.payload));
    } else if (layout == nullptr && !route.reads_bare_payload) {
      return "is " + json_fault_;
    } else if (!record.fields[field].optional) {
      return fmt::format("has no '{}'", fmt::join(names_wanted(record, field, options_), "' or '"));
    }
  }
  return "";
}

std::string MessageDecoder::try_route(Route& route, const MessageView& message) {
  const ColumnLayout* layout = nullptr;
  try {
    layout = find_keys(route, message);
  } catch (const BadRecord& fault) {
    return fmt::format("cannot be read, since {}", fault.what());
  }
  if (std::string lack = lacking_field(route, layout, message); !lack.empty()) return lack;
  if (layout != nullptr && layout->matched > 0 && !layout->fault.empty())
    return fmt::format("cannot be read, since {}", layout->fault);

  Entry& entry = add_entry();
  entry.record = route.record;
  try {
    entry.read_values(*route.record, [&](std::size_t field) { return read_field(route, layout, field, message); });
  } catch (const BadRecord& fault) {
    entry.fault = fault;
  }
  return "";
}

Value MessageDecoder::read_field(const Route& route, const ColumnLayout* layout, std::size_t field,
                                 const MessageView& message) {
  CellParser& parser = *parsers_.of(*route.record)[field];
  if (route.levels[field]) return parser.parse(levels_[*route.levels[field]]);
  if (has_value(route, layout, field)) return values_.read(*layout, *route.places[field], members_, parser);
  const MessagePart part = route.record->reading[field].from_message;
  if (part == MessagePart::received) return message.received;
  return part == MessagePart::payload ? parser.parse(cell_of(message.payload)) : Value{};
}

}  // namespace infuse::io
