#include "cli/feeder.hpp"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <infuse/detail/rows.hpp>

#include "cli/interrupt.hpp"

namespace infuse::cli {
namespace {

using Kind = io::Entry::Kind;
using Piece = Transcript::Piece;

Piece::Kind piece_kind(const io::Entry& entry) {
  return entry.kind == Kind::push ? Piece::Kind::record : Piece::Kind::command;
}

bool is_of(const Rules& rules, const io::Entry& entry) {
  return std::ranges::any_of(rules.records(), [&](const RecordInfo& record) { return &record == entry.record; });
}

std::size_t read_out_of_turn(InputFile& input, std::span<char> buffer, std::mutex& turn) {
  turn.unlock();
  const std::unique_ptr<std::mutex, void (*)(std::mutex*)> relock{&turn, [](std::mutex* own) { own->lock(); }};
  return input.read(buffer, [] { return std::nullopt; });
}

std::string spelt(std::span<const Value> values) {
  std::string text;
  for (const Value value : values) text.append(to_string(value)).append(" ");
  return text;
}

}  // namespace

Feeder::Feeder(const Rules& rules, const Sources& sources, const Start& start, Deliver deliver,
               InputFile::WhenQuiet when_quiet)
    : rules_(rules),
      sources_(sources),
      deliver_(std::move(deliver)),
      when_quiet_(std::move(when_quiet)),
      parcel_{Batch{rules}},
      loaded_(start.loaded),
      pushed_(start.pushed) {
  if (start.transcribes) transcriber_.emplace(sources.names(), start.form);
}

void Feeder::rebind(const Rules& rules) {
  for (Stream& stream : streams_) stream.earlier_rules.push_back(rules_);
  rules_ = rules;
  parcel_.batch = Batch{rules};
  has_rebound_ = true;
  for (Stream& stream : streams_) {
    if (stream.reader) stream.reader->rebind(rules_);
  }
}

/// The time that `--clock FIELD` moves on to before a sound record, or else missing.
Value Feeder::receipt_of(const io::Entry& entry) const {
  if (!sources_.clock_field || entry.fault || entry.kind != Kind::push) return {};
  const auto field = std::ranges::find(entry.record->fields, *sources_.clock_field, &FieldInfo::name);
  if (field == entry.record->fields.end() || field->type != Type::time) return {};
  return entry.values[static_cast<std::size_t>(field - entry.record->fields.begin())];
}

/// What has no time of its own goes as soon as it is next in its file.
Time Feeder::merge_time(const io::Entry& entry) const {
  const Value receipt = receipt_of(entry);
  return receipt.missing() ? entry.own_time() : receipt.get<Time>();
}

bool Feeder::run() {
  bool finished = false;
  try {
    load();
    is_loading_ = false;
    if (sources_.sorts) sorter_.emplace();
    std::exception_ptr failure;
    try {
      merge();
    } catch (const io::InputError&) {
      failure = std::current_exception();
    }
    if (sorter_) take_sorted();
    if (failure) std::rethrow_exception(failure);
    finished = true;
  } catch (const io::Stopped&) {
  } catch (const ReadError&) {
    deliver();
    throw;
  }
  deliver();
  return finished;
}

/// One step makes the contexts what their files say, and leaves alone what is so already.
void Feeder::load() {
  if (!sources_.files.front().loads) return;
  Batch changes{rules_};
  std::uint64_t digest = 0;
  std::map<const ContextInfo*, Loading> contexts;
  for (const auto& [context, members] : std::exchange(loaded_, {})) {
    for (const Record& member : members) contexts[context].stale.emplace(member.id(), spelt(member.values()));
  }
  for (std::size_t file = 0; file < sources_.files.size() && sources_.files[file].loads; ++file)
    digest = load(file, contexts[sources_.files[file].loads], digest, changes);
  for (const auto& [context, loading] : contexts) {
    for (const auto& [id, values] : loading.stale) changes.remove(context->name, id);
  }
  deliver();  // any notes
  if (!changes.empty()) parcel_.batch.group(changes);
  parcel_.load = digest | 1;  // 0 is for none
  deliver();
}

/// Returns the digest, with this file's rows.
std::uint64_t Feeder::load(std::size_t file, Loading& loading, std::uint64_t digest, Batch& changes) {
  const ContextInfo& context = *sources_.files[file].loads;
  for (Stream stream{{file}}; advance(stream);) {
    io::Entry& entry = stream.entry;
    const bool is_row = !entry.fault && entry.kind == Kind::push && entry.record == context.record;
    if (is_row && entry.id.missing()) entry.id = loading.ids.size() + 1;
    const std::string id = entry.id.type() == Type::text ? entry.id.get<std::string>() : to_string(entry.id);
    if (is_row) std::tie(entry.kind, entry.context) = std::pair{Kind::add, &context};
    if (is_row && !loading.ids.insert(id).second)
      entry.fault.emplace("", fmt::format("an earlier row has the id {} too", io::excerpt(id)));
    if (entry.fault || entry.kind != Kind::add) {
      throw io::InputError(InputFile::name_of(sources_.files[file].path), entry.line,
                           fmt::format("cannot load {}: {}", context.name,
                                       entry.fault ? entry.fault->what() : "this is no " + context.record->name));
    }
    if (sources_.keeps_state) {
      const std::string values = spelt(entry.values), row = fmt::format("{} {} {}", entry.context->name, id, values);
      digest = XXH64(row.data(), row.size(), digest);
      const auto present = entry.context == &context ? loading.stale.extract(id) : decltype(loading.stale)::node_type{};
      if (present && present.mapped() == values) continue;
    }
    append(entry, label_of(entry, file), changes);
  }
  return digest;
}

void Feeder::merge() {
  std::optional<std::size_t> plain;
  for (std::size_t file = 0; file < sources_.files.size(); ++file) {
    if (sources_.files[file].loads) continue;
    if (!sources_.files[file].merged && !plain) plain = streams_.size();
    if (sources_.files[file].merged || plain == streams_.size()) streams_.emplace_back();
    streams_[sources_.files[file].merged ? streams_.size() - 1 : *plain].files.push_back(file);
  }
  if (sources_.merges_live) return merge_live();
  for (Stream& stream : streams_) advance(stream);
  std::erase_if(streams_, [](const Stream& stream) { return stream.files.empty(); });
  while (!streams_.empty()) {
    const auto earliest =
        std::ranges::min_element(streams_, {}, [this](const Stream& stream) { return merge_time(stream.entry); });
    take(*earliest);
    if (streams_.size() == 1 && !sources_.max_jump_in_merge && !sources_.clock_field && !sorter_)
      take_rest_of_file(*earliest);
    if (!advance(*earliest)) streams_.erase(earliest);
  }
}

void Feeder::take(const Stream& stream) {
  const io::Entry& entry = stream.entry;
  const std::size_t file = stream.files.front();
  Transcript& transcript = parcel_.transcript;
  if (transcriber_) transcriber_->cut(piece_kind(entry), {file, entry.line}, entry.lines, *stream.reader, transcript);
  if (sorter_ && !entry.fault) {
    sorter_->add(merge_time(entry), entry, label_of(entry, file), transcriber_ ? transcript.take_last() : "");
  } else {
    append(entry, label_of(entry, file), parcel_.batch);
  }
  deliver_if_full();
}

/// A run with a state goes on to the end, since it could not say where it had stopped.
void Feeder::take_sorted() {
  for (const io::Sorter::Item* item = nullptr; (item = sorter_->next());) {
    parcel_.transcript.add(piece_kind(item->entry), item->tag, item->attachment);
    append(item->entry, {item->entry.id, item->tag}, parcel_.batch);
    bytes_in_parcel_ += item->bytes;
    deliver_if_full();
    if (parcel_.batch.empty() && !sources_.keeps_state && is_stopping()) throw io::Stopped{};
  }
}

/// With nothing to merge it with. The reader is left at its end.
void Feeder::take_rest_of_file(Stream& stream) {
  const std::size_t file = stream.files.front();
  for (std::vector<Label> labels;;) {
    if (const io::Rows rows = stream.reader->next_rows(); !rows.ids.empty()) {
      labels.resize(rows.ids.size());
      for (std::size_t i = 0; i < labels.size(); ++i)
        labels[i] = label_of_next(rows.ids[i], {file, rows.first_line + i});
      for (std::size_t i = 0; transcriber_ && i < labels.size(); ++i)
        transcriber_->cut(Piece::Kind::record, {file, rows.first_line + i}, 1, *stream.reader, parcel_.transcript);
      detail::push_rows(parcel_.batch, *rows.record, rows.values, labels);
      deliver_if_full();
    } else if (stream.reader->next(stream.entry)) {
      take(stream);
    } else {
      return;
    }
  }
}

Label Feeder::label_of(const io::Entry& entry, std::size_t file) {
  const io::Place place{file, entry.line};
  return entry.kind == Kind::push ? label_of_next(entry.id, place) : Label{entry.id, place.tag()};
}

/// Pushed records are numbered here, since one that the reader refuses has a position too.
Label Feeder::label_of_next(Value id, io::Place place) {
  ++pushed_;
  return {id.missing() ? Value{pushed_} : id, place.tag()};
}

void Feeder::deliver_if_full() {
  if (parcel_.batch.size() + parcel_.rejected.size() >= io::entries_per_batch ||
      bytes_in_parcel_ >= io::bytes_per_batch)
    deliver();
}

bool Feeder::advance(Stream& stream) {
  for (; !stream.files.empty(); stream.files.pop_front(), stream.reader.reset()) {
    if (!stream.reader) stream.reader = open(stream.files.front());
    if (!stream.following) stream.earlier_rules.clear();
    if (stream.following) {
      stream.entry = *std::exchange(stream.following, std::nullopt);
    } else if (!stream.reader->next(stream.entry)) {
      if (transcriber_ && !sources_.files[stream.files.front()].loads)
        transcriber_->finish(stream.files.front(), *stream.reader, parcel_.transcript);
      continue;
    }
    if (sources_.max_jump_in_merge) refuse_if_stray(stream, *sources_.max_jump_in_merge);
    return true;
  }
  return false;
}

/// In a merge, a record from the far future would hold up its file until all the rest of that was late. A file may also
/// just have a long gap, which the others fill; the next record tells the two apart.
void Feeder::refuse_if_stray(Stream& stream, Duration max_jump) const {
  io::Entry& entry = stream.entry;
  const Time time = merge_time(entry);
  if (entry.kind != Kind::push || time == Time::min()) return;
  if (time - max_jump > stream.newest) {
    stream.kept.clear();
    for (const Value value : entry.values) stream.kept.emplace_back("", value);
    stream.kept.emplace_back("", entry.id);
    for (std::size_t i = 0; i < entry.values.size(); ++i) entry.values[i] = stream.kept[i].value();
    entry.id = stream.kept.back().value();

    if (io::Entry next; stream.reader->next(next)) stream.following = std::move(next);
    const Time next_time = stream.following ? merge_time(*stream.following) : Time::min();
    if (next_time != Time::min() && time - max_jump > next_time) {
      entry.fault.emplace("jump", fmt::format("too far ahead: its time is {}, and the next record's {}",
                                              to_string(time), to_string(next_time)));
      return;
    }
  }
  stream.newest = std::max(stream.newest, time);
}

std::unique_ptr<io::Reader> Feeder::open(std::size_t file) {
  const SourceFile& source = sources_.files[file];
  const auto read = [this, input = std::make_shared<InputFile>(source.path)](std::span<char> buffer) {
    const auto while_quiet = [this] { return deliver(), when_quiet_(); };
    const std::size_t count = sources_.merges_live && !is_loading_ ? read_out_of_turn(*input, buffer, turn_)
                                                                   : input->read(buffer, while_quiet);
    bytes_read_ += count;
    return count;
  };
  const auto note = [this](const std::string& message) { parcel_.notes.push_back(message); };
  const auto tee = [this, file, transcribes = transcriber_ && !source.loads](std::string_view text) {
    bytes_in_parcel_ += text.size();
    if (transcribes) transcriber_->extend(file, text);
  };
  return io::open_reader({InputFile::name_of(source.path), read, note, !source.is_stream || sources_.sorts, tee},
                         rules_, source.reading);
}

void Feeder::append(const io::Entry& entry, const Label& label, Batch& batch) {
  if (const Value receipt = receipt_of(entry); !receipt.missing()) batch.advance(receipt.get<Time>());
  if (entry.fault) {
    parcel_.rejected.push_back({batch.size(), io::Place::of(label.tag), *entry.fault});
  } else if (!has_rebound_ || entry.kind == Kind::advance || (entry.kind != Kind::group && is_of(rules_, entry))) {
    entry.append_to(batch, rules_, label);
  } else {
    append_by_names(entry, label, batch);
  }
}

/// It was read before a reload, while it waited its turn in a merge.
void Feeder::append_by_names(const io::Entry& entry, const Label& label, Batch& batch) {
  if (entry.kind == Kind::group) {
    Batch changes{rules_};
    for (const io::Entry& change : entry.group) append(change, {change.id, label.tag}, changes);
    return void(batch.group(changes));
  }
  try {
    if (entry.kind == Kind::remove) return void(batch.remove(entry.context->name, label));
    const RecordInfo& record =
        entry.kind == Kind::push ? rules_.record(entry.record->name) : *rules_.context(entry.context->name).record;
    Fields fields;
    for (const Value* value = entry.values.data(); const FieldInfo& field : entry.record->fields) {
      if (std::ranges::count(record.fields, field.name, &FieldInfo::name) > 0) fields.emplace_back(field.name, *value);
      ++value;
    }
    entry.kind == Kind::push ? batch.push(record.name, fields, label) : batch.add(entry.context->name, label, fields);
  } catch (const UsageError& error) {
    parcel_.rejected.push_back({parcel_.batch.size(), io::Place::of(label.tag), {"name", error.what()}});
  }
}

void Feeder::deliver() {
  bytes_in_parcel_ = 0;
  if (!sorter_ && !parcel_.load && parcel_.batch.empty() && parcel_.rejected.empty() && parcel_.notes.empty() &&
      parcel_.transcript.pieces.empty())
    return;
  parcel_.bytes_read = bytes_read_;
  parcel_.pushed = pushed_;
  deliver_(parcel_);
  parcel_.batch.clear();
  parcel_.rejected.clear();
  parcel_.notes.clear();
  parcel_.transcript = {};
  parcel_.load.reset();
}

}  // namespace infuse::cli
