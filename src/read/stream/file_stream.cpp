// Turns the entries of files and pipes into a stream's parts.
#include <algorithm>

#include "read/bytes/coroutine.hpp"
#include "read/stream/inputs.hpp"

#include "job/parts.hpp"

#include <infuse/batch.hpp>

namespace infuse::io {
namespace {

class FileStream final : public RecordStream {
 public:
  FileStream(Input files, FileNames names, std::shared_ptr<Transcriber> transcriber)
      : files_(std::move(files)), names_(std::move(names)), transcriber_(std::move(transcriber)) {}

  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;

  ~FileStream() override {
    is_stopping_ = true;
    is_closing_ = true;
    coroutine_.reset();
  }

  void start(const StreamContext& context) override {
    rules_ = context.rules;
    is_live_ = context.is_live;
    part_.emplace(context.rules);
    if (std::ranges::none_of(files_, &DataFile::is_pipe)) return;
    coroutine_.emplace([this] {
      while (!has_ended_ && !is_closing_) {
        fill();
        if (!has_ended_ && !is_closing_) coroutine_->yield();
      }
    });
  }

  Status read(StreamPart& part, Duration patience) override {
    if (!has_ended_) {
      if (is_waiting_ && !is_stopping_ && !input_->is_ready(patience)) return Status::quiet;
      if (coroutine_) {
        coroutine_->resume();
      } else {
        fill();
      }
    }
    if (part_->empty() && has_ended_) {
      if (failure_) std::rethrow_exception(failure_);
      return Status::ended;
    }
    if (part_->empty() && is_waiting_) return Status::quiet;
    std::swap(part, *part_);
    part.progress = progress();
    if (part_->batch.rules().records().data() != rules_->records().data()) part_.emplace(*rules_);
    bytes_in_part_ = 0;
    return Status::more;
  }

  bool stop() override {
    is_stopping_ = true;
    return !has_ended_;
  }

  void set_rules(const Rules& rules) override {
    for (const DataFile& file : std::span{files_}.subspan(next_file_)) check_options(file.reading, rules);
    earlier_rules_.push_back(*rules_);
    rules_ = rules;
    part_.emplace(rules);
    if (reader_) reader_->rebind(*rules_);
  }

  [[nodiscard]] bool is_repeatable() const override { return std::ranges::none_of(files_, &DataFile::is_pipe); }
  [[nodiscard]] std::string place_of(std::uint64_t tag) const override { return Place::of(tag).in(*names_); }

 private:
  using PieceKind = SourceText::Piece::Kind;

  [[nodiscard]] const DataFile& file() const { return files_[next_file_]; }

  [[nodiscard]] std::optional<double> progress() const {
    std::uint64_t total = 0;
    for (const DataFile& own : files_) {
      if (!own.size) return std::nullopt;
      total += *own.size;
    }
    return static_cast<double>(bytes_read_) / static_cast<double>(std::max({total, bytes_read_, std::uint64_t{1}}));
  }

  /// A failure is kept until all before it has been given.
  void fill() {
    try {
      while (next_file_ < files_.size()) {
        if (part_->batch.size() >= StreamPart::enough_entries || bytes_in_part_ >= job::bytes_per_part) return;
        read_some();
      }
    } catch (const Stopped&) {
    } catch (...) {
      failure_ = std::current_exception();
    }
    has_ended_ = true;
  }

  std::size_t read_bytes(std::span<char> buffer) {
    while (!is_stopping_) {
      if (const std::optional<std::size_t> count = input_->read(buffer)) {
        bytes_read_ += *count;
        return *count;
      }
      is_waiting_ = true;
      coroutine_->yield();
      is_waiting_ = false;
    }
    throw Stopped{};
  }

  void open() {
    input_.emplace(file());
    const auto tee = [this](std::string_view text) {
      bytes_in_part_ += text.size();
      if (transcriber_) transcriber_->extend(file().number, text);
    };
    const Origin origin{.name = file().name,
                        .read = [this](std::span<char> buffer) { return read_bytes(buffer); },
                        .notify = [this](const std::string& note) { part_->notes.push_back(note); },
                        .is_finished = !file().is_pipe() || file().reading.sort == true,
                        .tee = tee,
                        .is_live = is_live_ && file().is_pipe(),
                        .is_ready = [this](Duration patience) { return input_->is_ready(patience); },
                        .reopen = input_->second_readers()};
    reading_ = file().reading;
    if (!reading_.context.empty()) reading_.record = rules_->context(reading_.context).record->name;
    reader_ = open_reader(origin, *rules_, reading_);
  }

  void read_some() {
    if (!reader_) open();
    if (const RowBlock rows = reading_.context.empty() ? reader_->next_rows() : RowBlock{}; rows.rows > 0) {
      take(rows);
    } else if (reader_->next(entry_)) {
      take(entry_);
      earlier_rules_.clear();
    } else {
      if (transcriber_) transcriber_->finish(file().number, *reader_, part_->source);
      reader_.reset();
      input_.reset();
      ++next_file_;
    }
  }

  void take(const RowBlock& block) {
    labels_.resize(block.rows);
    const std::uint64_t first_tag = Place{file().number, block.first_line}.tag();
    for (std::size_t row = 0; row < block.rows; ++row) labels_[row] = {Value{}, first_tag + row};
    for (std::size_t row = 0; block.ids && row < block.rows; ++row) {
      if (const std::string_view id = (*block.ids)[row]; !id.empty()) labels_[row].id = id;
    }
    if (transcriber_) transcriber_->cut(block, file().number, *reader_, part_->source);

    columns_.clear();
    for (const ParsedColumn& field : block.fields) columns_.push_back(field.first(block.rows));
    part_->batch.push_columns(*block.record, columns_, labels_);
    inspect_keys(*block.record, block.first_line,
                 [&block](std::size_t field) { return block.fields[field].texts(block.rows); });
  }

  /// The records are on consecutive lines.
  void inspect_keys(const RecordInfo& record, std::uint64_t first_line, const KeySpellings::TextsOf& texts_of) {
    KeySpellings& spellings = *file().key_spellings;
    spellings.use_rules(*rules_);
    spellings.inspect(record, texts_of, [this, first_line](std::size_t row, const std::string& note) {
      part_->notes.push_back(located(file().name, first_line + row, note));
    });
  }

  void inspect_keys(const Entry& entry) {
    std::string_view text;
    inspect_keys(*entry.record, entry.line, [&](std::size_t field) {
      text =
          entry.values[field].type() == Type::text ? entry.values[field].get<std::string_view>() : std::string_view{};
      return std::span{&text, 1};
    });
  }

  void take(Entry& entry) {
    const Place place{file().number, entry.line};
    const bool is_record = entry.kind == Entry::Kind::push;
    if (!reading_.context.empty()) turn_into_addition(entry);
    if (transcriber_)
      transcriber_->cut(is_record ? PieceKind::record : PieceKind::command, place, entry.lines, *reader_,
                        part_->source);
    entry.append_to(part_->batch, *rules_, {entry.id, place.tag()});
    if (!entry.fault && (is_record || entry.kind == Entry::Kind::add)) inspect_keys(entry);
  }

  /// A list with a row missing would give wrong results, so a bad row ends the reading.
  void turn_into_addition(Entry& entry) {
    const ContextInfo& context = rules_->context(reading_.context);
    if (!entry.fault && !entry.refused_values.empty()) entry.fault = entry.refused_values.front();
    if (!entry.fault && entry.kind == Entry::Kind::push && entry.record == context.record) {
      const std::int64_t position = ++rows_of_context_[context.name];
      if (entry.id.missing()) entry.id = position;
      entry.kind = Entry::Kind::add;
      entry.context = &context;
    }
    if (!entry.fault && entry.kind == Entry::Kind::add) return;
    throw InputError(file().name, entry.line,
                     fmt::format("cannot load {}: {}", context.name,
                                 entry.fault ? entry.fault->what() : "this is no " + context.record->name));
  }

  const Input files_;
  FileNames names_;
  std::shared_ptr<Transcriber> transcriber_;
  std::optional<Rules> rules_;
  std::vector<Rules> earlier_rules_;  // A read that is waiting may still point into them.

  std::size_t next_file_ = 0;
  ReadOptions reading_;
  std::optional<InputFile> input_;
  std::unique_ptr<Reader> reader_;
  Entry entry_;
  std::vector<Label> labels_;
  std::vector<Column> columns_;
  std::map<std::string, std::int64_t> rows_of_context_;

  std::optional<StreamPart> part_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_in_part_ = 0;  // It counts them once they are unpacked.
  bool is_live_ = false;
  bool is_waiting_ = false;
  bool is_stopping_ = false;
  bool is_closing_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::optional<Coroutine> coroutine_;  // Only a pipe needs it.
};

}  // namespace

std::unique_ptr<RecordStream> open_files(Input files, FileNames names, std::shared_ptr<Transcriber> transcriber) {
  return std::make_unique<FileStream>(std::move(files), std::move(names), std::move(transcriber));
}

}  // namespace infuse::io
