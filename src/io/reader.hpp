#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <infuse/rules.hpp>

#include "io/error.hpp"
#include "io/lines.hpp"
#include "io/times.hpp"

namespace infuse::io {

enum class Format : std::uint8_t { csv, tsv, jsonl };

struct ReadOptions {
  std::optional<Format> format;            ///< Otherwise told by the content.
  const RecordInfo* record = nullptr;      ///< Otherwise told by "@record", or by the header.
  std::vector<std::string> columns;        ///< For a table with no header.
  std::map<std::string, std::string> map;  ///< From FIELD, TYPE.FIELD or @id to a column or key.
  std::optional<char> decimal_mark;
  TimeOptions times;
};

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
  Time time;  ///< To advance to.
  std::vector<Entry> group;
  std::optional<BadRecord> fault;  ///< If it is refused.
};

/// Sound records on consecutive lines. Their text lasts until the reader's next call.
struct Rows {
  const RecordInfo* record = nullptr;
  std::uint64_t first_line = 0;
  std::span<const Value> values;  ///< One record after another.
  std::span<const Value> ids;
};

/// How a file is written.
struct Form {
  std::string encoding;  ///< As in Lines.
  bool has_byte_order_mark = false;
  char delimiter = 0;  ///< Of a table.
  std::vector<std::string> header;
  std::uint64_t header_line = 0;
  std::uint64_t header_lines = 0;  ///< None if the columns were given.

  [[nodiscard]] bool is_table() const { return delimiter != 0; }
};

class Reader {
 public:
  virtual ~Reader() = default;

  /// False at the end. Throws InputError if it cannot go on.
  virtual bool next(Entry& entry) = 0;

  /// As many of the next entries as are plain records and at hand, perhaps none. It is quicker, and never waits.
  virtual Rows next_rows() { return {}; }

  /// Reads on by other rules, also from within a read that is waiting. Throws InputError if a header does not fit them.
  virtual void rebind(const Rules& rules, const ReadOptions& options) = 0;

  /// Once `next` has returned.
  [[nodiscard]] virtual Form form() const = 0;
};

/// Reads as far as it must to tell the format. The rules must outlive the reader.
std::unique_ptr<Reader> open_reader(Lines lines, const Rules& rules, const ReadOptions& options);

std::unique_ptr<Reader> open_csv(Lines lines, const Rules& rules, const ReadOptions& options);
std::unique_ptr<Reader> open_json_lines(Lines lines, const Rules& rules, const ReadOptions& options);

/// The types that a record could have when nothing in its file says.
std::vector<const RecordInfo*> candidate_types(const Rules& rules, const ReadOptions& options);

}  // namespace infuse::io
