#include "io/reader.hpp"

#include <filesystem>
#include <utility>

#include "io/text.hpp"
#include "io/times.hpp"

namespace infuse::io {
namespace {

/// `[id],[name]` is a header, and `[{"@add": ...` a group.
bool looks_like_json(std::string_view line) {
  if (!line.starts_with('[')) return line.empty() || line.starts_with('{');
  const std::string_view inside = trimmed(line.substr(1));
  return inside.empty() || inside == "]" || inside.starts_with('{') || inside.starts_with("[{");
}

bool is_named_as_json_lines(std::filesystem::path path) {
  if (is_one_of(path.extension().string(), {".gz", ".zst"})) path.replace_extension();
  return is_one_of(path.extension().string(), {".jsonl", ".ndjson"});
}

void check_map(const ReadOptions& options, const Rules& rules) {
  std::vector<std::string> known{"@id"};
  for (const RecordInfo& record : rules.records()) {
    known.push_back(record.name + ".@id");
    for (const FieldInfo& field : record.fields)
      known.insert(known.end(), {field.name, record.name + '.' + field.name});
  }
  for (const auto& [field, column] : options.map) {
    if (std::ranges::count(known, field) > 0) continue;
    for (const RecordInfo& record : rules.records()) {
      if (std::ranges::count(record.computed, field, &FieldInfo::name) > 0)
        throw UsageError(fmt::format("--map: '{}' is computed by the rules, and is not read", field));
    }
    throw UsageError(detail::printable(
        fmt::format("--map: unknown field '{}'{}", field, detail::did_you_mean(field, {known.begin(), known.end()}))));
  }
}

}  // namespace

Time Entry::own_time() const {
  if (fault || (kind != Kind::push && kind != Kind::advance)) return Time::min();
  if (kind == Kind::advance) return time;
  const auto field = std::ranges::find(record->fields, Type::time, &FieldInfo::type);
  if (field == record->fields.end()) return Time::min();
  return values[static_cast<std::size_t>(field - record->fields.begin())].get<std::optional<Time>>().value_or(
      Time::min());
}

void Entry::append_to(Batch& batch, const Rules& rules, const Label& label) const {
  if (kind == Kind::push) {
    batch.push(*record, values, label);
  } else if (kind == Kind::add) {
    batch.add(*context, label, values);
  } else if (kind == Kind::remove) {
    batch.remove(context->name, label);
  } else if (kind == Kind::advance) {
    batch.advance(time);
  } else {
    Batch changes{rules};
    for (const Entry& change : group) change.append_to(changes, rules, {change.id, label.tag});
    batch.group(changes);
  }
}

bool Reader::next(Entry& entry) {
  if (has_ended_) return false;
  has_ended_ = !read(entry);
  if (has_ended_ && !has_entries_) lines_->notify(0, "note: it holds no records");
  has_entries_ |= entry.kind != Entry::Kind::group || !entry.group.empty();
  return !has_ended_;
}

std::unique_ptr<Reader> open_reader(Origin origin, const Rules& rules, const ReadOptions& options) {
  auto lines = std::make_unique<Lines>(std::move(origin), options.encoding);
  const bool json = options.format ? options.format == ReadOptions::Format::json
                                   : is_named_as_json_lines(lines->name()) || looks_like_json(trimmed(lines->peek()));
  return (json ? open_json : open_csv)(std::move(lines), rules, options);
}

std::vector<const RecordInfo*> candidate_types(const Rules& rules, const ReadOptions& options) {
  if (!options.record.empty()) return {&rules.record(options.record)};
  std::vector<const RecordInfo*> fed;
  for (const RecordInfo& record : rules.records()) {
    if (record.fed) fed.push_back(&record);
  }
  return fed;
}

void check_options(const ReadOptions& options, const Rules& rules) {
  check_map(options, rules);
  if (!options.context.empty() && !rules.context(options.context).managed)
    throw UsageError(fmt::format("--load: {} is not a managed context", options.context));
  if (!options.record.empty() && !rules.record(options.record).fed)
    throw UsageError(fmt::format("{} feeds no context; fill a managed one with --load CONTEXT=FILE", options.record));
  if (const char delimiter = options.delimiter.value_or(',');
      delimiter == '\0' || is_digit(delimiter) || (delimiter & 0x80) != 0 ||
      std::string_view{"\"\r\n"}.find(delimiter) != std::string_view::npos)
    throw UsageError("--delimiter: it must be an ASCII character, and no digit, quote or line end");
  if (const char mark = options.decimal_mark.value_or('.'); mark != '.' && mark != ',')
    throw UsageError("--decimal: it must be '.' or ','");
  // These throw for a name that is not known.
  encode("", options.encoding);
  const TimeParser times{options, nullptr};
}

}  // namespace infuse::io
