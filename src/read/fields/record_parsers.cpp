#include "read/fields/record_parsers.hpp"

namespace infuse::io {
namespace {

bool is_number_field(const RecordInfo& /*record*/, const FieldInfo& field) {
  return field.type == Type::integer || field.type == Type::real;
}

}  // namespace

RecordParsers::RecordParsers(const ReadOptions& options, Notify notify, LookAhead look_ahead)
    : options_(options),
      notify_(std::move(notify)),
      look_ahead_(std::move(look_ahead)),
      mark_(options.decimal_mark, look_ahead_at(is_number_field)) {}

TimeParser::LookAhead RecordParsers::look_ahead_at(IsWanted is_wanted) const {
  if (!look_ahead_) return nullptr;
  return [this, is_wanted = std::move(is_wanted)](const CellVisitor& visit) { look_ahead_(is_wanted, visit); };
}

CellParser& RecordParsers::parser_for(const RecordInfo& record, std::size_t field) {
  const FieldInfo& info = record.fields[field];
  FieldReading reading = reading_of(record, field, options_);
  CellParser*& parser = by_name_[{record.name, info.name}];
  if (parser && parser->field().type == info.type && parser->field().optional == info.optional &&
      parser->reading() == reading)
    return *parser;
  const auto is_it = [type = record.name, name = info.name](const RecordInfo& own_record, const FieldInfo& own) {
    return own.name == name && own_record.name == type;
  };
  parser = &parsers_.emplace_back(info, std::move(reading), mark_, notify_, look_ahead_at(is_it));
  return *parser;
}

std::span<CellParser* const> RecordParsers::of(const RecordInfo& record) {
  if (const auto known = by_record_.find(&record); known != by_record_.end()) return known->second;
  const std::optional<std::size_t> own_time = record.time_field();
  std::vector<CellParser*> parsers;
  for (std::size_t field = 0; field < record.fields.size(); ++field) {
    parsers.push_back(&parser_for(record, field));
    if (record.fields[field].type == Type::time && field != own_time)
      parsers[field]->times().follow(parsers[*own_time]->times());
  }
  return by_record_.emplace(&record, std::move(parsers)).first->second;
}

}  // namespace infuse::io
