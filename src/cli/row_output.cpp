#include "cli/row_output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "cli/console.hpp"

namespace infuse::cli {
namespace {

/// Finds where rows end in encoded text, which starts with a row. A line end within a quoted cell ends none.
class RowEnds {
 public:
  RowEnds(const io::Form& form, bool has_quotes)
      : feed_(io::encode("\n", form.encoding)),
        return_(io::encode("\r", form.encoding)),
        quote_(has_quotes && form.is_table() ? io::encode("\"", form.encoding) : ""),
        delimiter_(io::encode({&form.delimiter, 1}, form.encoding)) {}

  /// Takes more of the text, in pieces that do not split a code unit.
  void add(std::string_view bytes) {
    for (; bytes.size() >= feed_.size(); bytes.remove_prefix(feed_.size())) {
      const std::string_view unit = bytes.substr(0, feed_.size());
      seen_ += unit.size();
      const bool ends_row = !is_quoted_ && (unit == feed_ || unit == return_);
      const bool is_quote = unit == quote_ && (is_quoted_ || may_open_quote_);
      if (is_quote) is_quoted_ = !is_quoted_;
      if (ends_row) whole_ = seen_;
      may_open_quote_ = ends_row || is_quote || unit == delimiter_;
    }
  }

  /// The length of the whole rows so far.
  [[nodiscard]] std::uint64_t whole() const { return whole_; }

 private:
  std::string feed_;
  std::string return_;
  std::string quote_;
  std::string delimiter_;
  bool is_quoted_ = false;
  bool may_open_quote_ = true;
  std::uint64_t seen_ = 0;
  std::uint64_t whole_ = 0;
};

std::string read_up_to(std::istream& in, std::uint64_t count) {
  std::string bytes(count, '\0');
  bytes.resize(static_cast<std::size_t>(in.read(bytes.data(), std::ssize(bytes)).gcount()));
  return bytes;
}

}  // namespace

std::optional<RowOutput::Position> RowOutput::end() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return Position{status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size)};
}

bool RowOutput::is_empty() const { return end().value_or(Position{}).offset == 0; }

void RowOutput::cut_torn_row(const io::Form& form) {
  const Position saved = *std::exchange(resumed_, std::nullopt);
  const std::optional<Position> now = end();
  if (!now || now->device != saved.device || now->inode != saved.inode || now->offset <= saved.offset) return;

  // The descriptor is only for writing, so the file is opened once more.
  earlier_.open(fmt::format("/dev/fd/{}", descriptor_), std::ios::binary);
  if (!earlier_.seekg(static_cast<std::streamoff>(saved.offset))) fail(errno);
  RowEnds ends{form, has_quotes_};
  constexpr std::uint64_t piece = 1 << 16;
  while (earlier_) ends.add(read_up_to(earlier_, piece));
  earlier_.clear();
  earlier_.seekg(static_cast<std::streamoff>(saved.offset));
  matched_ = saved.offset;
  earlier_end_ = saved.offset + ends.whole();
  if (ftruncate(descriptor_, static_cast<off_t>(earlier_end_)) != 0 || lseek(descriptor_, 0, SEEK_END) < 0) fail(errno);
}

std::size_t RowOutput::count_written_before(std::string_view bytes, const io::Form& form) {
  const std::string there = read_up_to(earlier_, std::min<std::uint64_t>(bytes.size(), earlier_end_ - matched_));
  if (bytes.starts_with(there) && !there.empty()) {
    matched_ += there.size();
    return there.size();
  }

  // This run has other rows from here on, so they go after the earlier run's.
  matched_ = earlier_end_;
  RowEnds ends{form, has_quotes_};
  ends.add({bytes.begin(), std::ranges::mismatch(bytes, there).in1});
  return ends.whole();
}

bool RowOutput::write(std::string_view text, const io::Form& form) {
  if (resumed_) cut_torn_row(form);
  if (text.empty()) return true;
  const std::string encoded = form.encoding.empty() ? "" : io::encode(std::string{text}, form.encoding);
  const std::string_view bytes = form.encoding.empty() ? text : encoded;
  const std::size_t skipped = matched_ < earlier_end_ ? count_written_before(bytes, form) : 0;
  const int error = write_all(descriptor_, bytes.substr(skipped));
  if (error != 0 && error != EPIPE) fail(error);
  return error == 0;
}

std::optional<RowOutput::Position> RowOutput::sync() {
  if (fsync(descriptor_) != 0 && errno != EINVAL && errno != EROFS) fail(errno);
  std::optional<Position> position = end();
  if (position && resumed_ && resumed_->inode == position->inode && resumed_->offset <= position->offset)
    return resumed_;
  if (position && matched_ < earlier_end_) position->offset = matched_;
  return position;
}

void RowOutput::fail(int error) const {
  throw std::system_error(error, std::generic_category(), syntax::printable(what_));
}

}  // namespace infuse::cli
