#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <infuse/read.hpp>

#include "read/block/row_block.hpp"
#include "read/bytes/lines.hpp"
#include "read/error.hpp"

namespace infuse::io {

/// One thing that a file asks for. Its text lasts until the reader's next call.
struct Entry {
  enum class Kind : std::uint8_t { push, add, remove, advance, group };

  Kind kind = Kind::push;
  std::uint64_t line = 0;
  std::uint64_t lines = 1;  ///< A quoted cell can span several.
  const RecordInfo* record = nullptr;
  const ContextInfo* context = nullptr;
  Value id;
  std::vector<Value> values;
  Time time;  ///< An advance moves the clock to this.
  std::vector<Entry> group;
  std::optional<BadRecord> fault;                       ///< If it is refused.
  Refusal::Reason reason = Refusal::Reason::bad_field;  ///< It goes with the fault.
  std::vector<BadRecord> refused_values;                ///< Those of a push's optional fields, which are left missing.

  /// Forgets the entry before.
  void start(Kind own_kind, std::uint64_t first_line, std::uint64_t line_count);

  /// Sets each value to `read(field)`, which may throw BadRecord. An optional value of a push is then refused by
  /// itself.
  void read_values(const RecordInfo& type, const auto& read) {
    values.resize(type.fields.size());
    for (std::size_t field = 0; field < values.size(); ++field) {
      try {
        values[field] = read(field);
      } catch (const BadRecord& bad_value) {
        if (!type.fields[field].optional || kind != Kind::push) throw;
        values[field] = {};
        refused_values.push_back(bad_value);
      }
    }
  }

  /// That of a sound record or an advance, or else `Time::min()`.
  [[nodiscard]] Time own_time() const;

  /// One with a fault goes in as a refusal. The changes of a group get the label's tag.
  void append_to(Batch& batch, const Rules& rules, const Label& label) const;
};

/// How a file is written.
struct Form {
  std::string encoding;  ///< It is given only if the text was converted, because it lacks the line ends of ASCII.
  bool has_byte_order_mark = false;
  char delimiter = 0;  ///< Only a table has one.
  std::vector<std::string> header;
  std::uint64_t header_line = 0;
  std::uint64_t header_lines = 0;     ///< None if it has no header.
  std::uint64_t last_label_line = 0;  ///< Of the header, and of any rows of units under it.
  bool has_rows = true;               ///< Unlike a JSON array, which cannot be cut at line ends.
  bool has_messages = false;          ///< A line of a recording may give several records, or none.

  [[nodiscard]] bool is_table() const { return delimiter != 0; }
};

class Reader {
 public:
  explicit Reader(std::unique_ptr<Lines> lines) : lines_(std::move(lines)) {}
  virtual ~Reader() = default;

  /// False at the end. Throws InputError if it cannot go on.
  bool next(Entry& entry);

  /// As many of the next entries as are plain records and at hand, perhaps none. It is quicker, and never waits.
  virtual RowBlock next_rows() { return {}; }

  /// As `next_rows`, but it reads only the records' times. It may give the time of a row that `next` would refuse.
  virtual std::span<const Time> next_times() { return {}; }

  /// Reads on by other rules, also from within a read that is waiting. Throws InputError if a header does not fit them.
  virtual void rebind(const Rules& rules) = 0;

  /// Once `next` has returned.
  [[nodiscard]] virtual Form form() const = 0;

  /// Empty while all is ASCII.
  [[nodiscard]] const std::string& charset() const { return lines_->decoder().encoding(); }

 protected:
  virtual bool read(Entry& entry) = 0;

  [[nodiscard]] Lines& lines() const { return *lines_; }

  /// It has the encoding and the byte order mark.
  [[nodiscard]] Form form_of_text() const;

 private:
  std::unique_ptr<Lines> lines_;
  bool has_entries_ = false;
  bool has_ended_ = false;
};

constexpr bool is_table(ReadOptions::Format format) {
  return format == ReadOptions::Format::csv || format == ReadOptions::Format::tsv;
}

/// Tells the format from the options, the file's name or its first lines, and has the lines decoded to suit that.
ReadOptions::Format settle_format(Lines& lines, const ReadOptions& options);

/// Reads as far as it must to tell the format. The rules must outlive the reader.
std::unique_ptr<Reader> open_reader(Origin origin, const Rules& rules, const ReadOptions& options);

std::unique_ptr<Reader> open_csv(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options);
std::unique_ptr<Reader> open_json(std::unique_ptr<Lines> lines, const Rules& rules, const ReadOptions& options);
std::unique_ptr<Reader> open_line_protocol(std::unique_ptr<Lines> lines, const Rules& rules,
                                           const ReadOptions& options);

/// The types that a record could have when nothing in its file says.
std::vector<const RecordInfo*> candidate_types(const Rules& rules, const ReadOptions& options);

/// Throws UsageError for any that is wrong in itself, or for these rules. Their `record` must be one that is fed, and
/// their `context` one that is managed.
void check_options(const ReadOptions& options, const Rules& rules);

}  // namespace infuse::io
