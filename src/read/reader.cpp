#include "read/reader.hpp"

#include <filesystem>
#include <utility>

#include "read/bytes/other_formats.hpp"
#include "read/fields/field_options.hpp"
#include "read/json/line_protocol.hpp"
#include "read/messages/recording_reader.hpp"
#include "read/text.hpp"
#include "read/time/times.hpp"

namespace infuse::io {
namespace {

using Format = ReadOptions::Format;

/// `[id],[name]` is a header, and `[{"@add": ...` a group.
bool looks_like_json(std::string_view line) {
  if (!line.starts_with('[')) return line.empty() || line.starts_with('{');
  const std::string_view inside = trimmed(line.substr(1));
  return inside.empty() || inside == "]" || inside.starts_with('{') || inside.starts_with("[{");
}

std::optional<Format> format_by_name(std::filesystem::path path) {
  if (is_one_of(path.extension().string(), {".gz", ".zst"})) path.replace_extension();
  if (is_one_of(path.extension().string(), {".jsonl", ".ndjson"})) return Format::json;
  return is_one_of(path.extension().string(), {".lp"}) ? std::optional{Format::influx} : std::nullopt;
}

/// It gives whole lines, so that the answer does not depend on how a pipe's bytes happen to arrive.
std::string first_lines(const Lines& lines) {
  constexpr std::size_t lines_of_markup = 20;
  const std::unique_ptr<Lines> preview = lines.preview(Lines::Reach::at_hand);
  std::string text;
  try {
    for (std::size_t count = 0; count < (trimmed(text).starts_with('<') ? lines_of_markup : 2); ++count)
      text.append(preview->next().value_or("").substr(0, Lines::max_peeked_bytes)).append("\n");
  } catch (const EndOfPreview&) {
    return text;
  } catch (const TooLong&) {
    return text.append(preview->ahead().substr(0, Lines::max_peeked_bytes));
  }
  return text;
}

Format format_by_content(Lines& lines, const ReadOptions& options) {
  // It must not read on to what is beyond ASCII before it knows, since JSON is never Windows-1252.
  constexpr std::size_t enough_for_json = 2;
  if (!options.records.empty() || looks_like_json(trimmed(lines.peek(enough_for_json)))) return Format::json;
  if (!options.columns.empty() || options.delimiter) return Format::csv;
  const std::string_view first_line = lines.peek();
  if (first_line.find('\0') != std::string_view::npos && first_line.find('\0') < first_line.size() / 2 &&
      !is_ascii(first_line))
    throw InputError(lines.name(), 0, "this is no text, but a binary format; export the data as CSV or JSON");
  if (const std::optional<std::string> other = other_text_format(first_lines(lines)))
    throw InputError(lines.name(), 0, *other);
  return starts_with_line_protocol(lines) ? Format::influx : Format::csv;
}

}  // namespace

void Entry::start(Kind own_kind, std::uint64_t first_line, std::uint64_t line_count) {
  kind = own_kind;
  line = first_line;
  lines = line_count;
  id = {};
  fault.reset();
  reason = Refusal::Reason::bad_field;
  refused_values.clear();
}

Time Entry::own_time() const {
  if (fault || (kind != Kind::push && kind != Kind::advance)) return Time::min();
  if (kind == Kind::advance) return time;
  const std::optional<std::size_t> field = record->time_field();
  return field ? values[*field].get<std::optional<Time>>().value_or(Time::min()) : Time::min();
}

void Entry::append_to(Batch& batch, const Rules& rules, const Label& label) const {
  if (fault && kind == Kind::push) {
    batch.refuse(reason, label, fault->what(), fault->field());
  } else if (fault) {
    batch.refuse_change({Value{}, label.tag}, fault->what(), fault->field());
  } else if (kind == Kind::push) {
    batch.push(*record, values, label);
    for (const BadRecord& value : refused_values) batch.refuse_value(value.field(), value.what());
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

Form Reader::form_of_text() const {
  const Decoder& decoder = lines_->decoder();
  return {.encoding = decoder.has_ascii_line_ends() ? "" : decoder.encoding(),
          .has_byte_order_mark = decoder.has_byte_order_mark()};
}

Format settle_format(Lines& lines, const ReadOptions& options) {
  std::optional<Format> format = options.format ? options.format : format_by_name(lines.name());
  if (!format) format = format_by_content(lines, options);
  if (!is_table(*format)) lines.decoder().expect_utf8();
  return *format;
}

std::unique_ptr<Reader> open_reader(Origin origin, const Rules& rules, const ReadOptions& options) {
  auto lines = std::make_unique<Lines>(std::move(origin), options.encoding);
  const Format format = settle_format(*lines, options);
  if (is_table(format)) return open_csv(std::move(lines), rules, options);
  if (format == Format::json && starts_with_message(*lines, rules, options))
    return open_recording(std::move(lines), rules, options);
  return (format == Format::json ? open_json : open_line_protocol)(std::move(lines), rules, options);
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
  check_field_names(options, rules);
  if (!options.records.empty() && options.format.value_or(Format::json) != Format::json)
    throw UsageError("--records names an array in JSON, and --input-format says that the data is none");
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
  const TimeParser times{reading_by(options, {"", Type::time})};
}

}  // namespace infuse::io
