// The public face of the readers.
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include <infuse/detail/rows.hpp>
#include <infuse/read.hpp>

#include "io/reader.hpp"
#include "io/sorter.hpp"

namespace infuse {

class FileReader::Parts {
 public:
  Parts(const Rules& rules, std::istream* given, std::string name, const ReadOptions& options)
      : rules_(rules), options_(options), name_(std::move(name)), in_(given ? *given : file_) {
    io::check_options(options, rules);
    if (!given) file_.open(name_, std::ios::binary);
    if (!in_) throw io::InputError(name_, 0, given ? "its stream has failed" : cannot_read());
    if (options.sort) sorter_.emplace();
  }

  std::optional<Part> next() {
    part_ = {Batch{rules_}};
    bytes_ = 0;
    try {
      while (!has_read_all_ && !is_full()) has_read_all_ = !read_some();
    } catch (const ReadError&) {
      std::tie(failure_, has_read_all_) = std::pair{std::current_exception(), true};
    }
    while (sorter_ && has_read_all_ && !is_full()) take_sorted();
    if (!part_.batch.empty() || !part_.refusals.empty() || !part_.notes.empty()) return std::move(part_);
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }

 private:
  static std::string cannot_read() { return "cannot read it: " + std::generic_category().message(errno); }

  [[nodiscard]] bool is_full() const {
    const std::size_t entries = part_.batch.size() + part_.refusals.size();
    return entries >= io::entries_per_batch || (entries > 0 && bytes_ >= io::bytes_per_batch);
  }

  void open() {
    const auto read = [this](std::span<char> buffer) {
      if (in_.read(buffer.data(), std::ssize(buffer)).bad()) throw io::Unreadable(cannot_read());
      return static_cast<std::size_t>(in_.gcount());
    };
    const auto note = [this](const std::string& message) { part_.notes.push_back(message); };
    reader_ = io::open_reader({name_, read, note, true, [this](std::string_view text) { bytes_ += text.size(); }},
                              rules_, options_);
  }

  Label label_of_next(Value id, std::uint64_t line) {
    ++pushed_;
    return {id.missing() ? Value{pushed_} : id, line};
  }

  bool read_some() {
    if (!reader_) open();
    if (const io::Rows rows = sorter_ ? io::Rows{} : reader_->next_rows(); !rows.ids.empty()) {
      labels_.resize(rows.ids.size());
      for (std::size_t i = 0; i < labels_.size(); ++i) labels_[i] = label_of_next(rows.ids[i], rows.first_line + i);
      detail::push_rows(part_.batch, *rows.record, rows.values, labels_);
      return true;
    }
    if (!reader_->next(entry_)) return false;
    const bool is_push = entry_.kind == io::Entry::Kind::push;
    const Label label =
        is_push ? label_of_next(entry_.fault ? Value{} : entry_.id, entry_.line) : Label{entry_.id, entry_.line};
    if (entry_.fault) {
      part_.refusals.push_back({Refusal::Reason::bad_field, std::nullopt, is_push ? std::to_string(pushed_) : "",
                                entry_.line, entry_.fault->field(),
                                io::located(name_, entry_.line, entry_.fault->what())});
    } else {
      sorter_ ? sorter_->add(entry_.own_time(), entry_, label) : entry_.append_to(part_.batch, rules_, label);
    }
    return true;
  }

  void take_sorted() {
    const io::Sorter::Item* const item = sorter_->next();
    if (!item) return sorter_.reset();
    item->entry.append_to(part_.batch, rules_, {item->entry.id, item->tag});
    bytes_ += item->bytes;
  }

  Rules rules_;
  ReadOptions options_;
  std::string name_;
  std::ifstream file_;
  std::istream& in_;
  std::unique_ptr<io::Reader> reader_;
  std::optional<io::Sorter> sorter_;
  Part part_{Batch{rules_}};
  std::uint64_t bytes_ = 0;  // that it came from
  io::Entry entry_;
  std::vector<Label> labels_;
  std::int64_t pushed_ = 0;
  bool has_read_all_ = false;
  std::exception_ptr failure_;
};

FileReader::FileReader(const Rules& rules, const std::filesystem::path& path, const ReadOptions& options)
    : parts_(std::make_unique<Parts>(rules, nullptr, path.string(), options)) {}
FileReader::FileReader(const Rules& rules, std::istream& in, std::string name, const ReadOptions& options)
    : parts_(std::make_unique<Parts>(rules, &in, std::move(name), options)) {}
FileReader::FileReader(FileReader&&) noexcept = default;
FileReader& FileReader::operator=(FileReader&&) noexcept = default;
FileReader::~FileReader() = default;

std::optional<FileReader::Part> FileReader::next() {
  if (!parts_) throw UsageError("this reader was moved from");
  return parts_->next();
}

}  // namespace infuse
