// The only way in: a list of inputs, whose records lie in typed columns with validity bits, one table for each type.
//
// Values are checked as they are appended, on the thread that fills the chunk. A bad record keeps its place in the
// list.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <infuse/outcome.hpp>

#include "base/values.hpp"

namespace infuse::store {

/// One thing that the application asks of a checker.
struct Input {
  enum class Kind : std::uint8_t { push, add, remove, advance, group };

  Kind kind;
  bool faulty = false;
  Type id_type{};  ///< None if there is no id.
  bool has_refused_values = false;
  std::uint32_t target = 0;  ///< A record type or a context.
  std::uint64_t row =
      0;  ///< This is its place in its table or among the faults. For a group, how many inputs after this are in it.
  std::uint64_t id = 0;  ///< As a cell. For `advance`, the time.
  std::uint64_t tag = 0;
};

struct Fault {
  Refusal::Reason reason;
  std::string field;
  std::string message;
};

/// One field's values for many records, as the caller has them.
struct GivenColumn {
  const Value* values = nullptr;
  std::size_t stride = 1;

  /// In place of those, it may have an array of the C++ type that holds this type exactly.
  Type plain_type{};
  const void* plain = nullptr;

  const std::uint8_t* missing = nullptr;  ///< If there is one, it has 1 for each value that is missing.

  static GivenColumn of_plain(Type type, const void* array, std::size_t first, const std::uint8_t* missing) {
    const std::size_t size = type == Type::text ? sizeof(std::string_view) : sizeof(std::uint64_t);
    return {.plain_type = type, .plain = static_cast<const char*>(array) + first * size, .missing = missing};
  }

  [[nodiscard]] Value at(std::size_t row) const;
};

/// A cell is a value's word, or for a text where the chunk keeps it.
class Table {
 public:
  [[nodiscard]] const std::uint64_t* column(std::size_t field) const { return &cells_[field * capacity_]; }
  [[nodiscard]] bool has_missing() const { return has_missing_; }
  [[nodiscard]] bool is_missing(std::size_t field, std::size_t row) const { return missing(field)[row] != 0; }

  /// It has 1 for each row that lacks the field. The cell of such a row means nothing.
  [[nodiscard]] const std::uint8_t* missing(std::size_t field) const { return &missing_[field * capacity_]; }

 private:
  friend class Chunk;
  void grow(std::size_t fields);
  void set_missing(std::size_t field, std::size_t row);
  void forget_missing(std::size_t first_row, std::size_t end_row);

  std::size_t fields_ = 0;
  std::optional<std::size_t> time_field_;
  std::size_t rows_ = 0;
  std::size_t capacity_ = 0;
  std::size_t room_ = 0;  // It is the capacity, or 0 until the chunk lists the table as in use.
  bool has_missing_ = false;
  bool declares_missing_ = false;  // Some field has values that stand for missing.
  std::vector<std::uint64_t> cells_;
  std::vector<std::uint8_t> missing_;  // It is laid out as the cells are.
};

class Chunk {
 public:
  /// `type` is the record's number. A missing id is for the checker to fill in, if it is pushed.
  void append(Input::Kind kind, std::uint32_t target, std::uint32_t type, const RecordInfo& record,
              std::span<const Value> values, const Label& label) {
    append_values(kind, target, type, record, values, label, false);
  }
  /// `labels` is empty, or has one for each row.
  void append_columns(std::uint32_t type, const RecordInfo& record, std::span<const GivenColumn> columns,
                      std::size_t rows, std::span<const Label> labels);
  void append_removal(std::uint32_t context, const Label& label);
  void append_fault(Input::Kind kind, std::uint32_t target, const Label& label, Fault fault);
  void append_advance(Time time);

  /// Another chunk's additions and removals.
  void append_group(const Chunk& changes, const Rules& rules);

  /// Copies the record of another chunk's push or addition. Its fields are matched by name if `from` is not `to`.
  void append_copy(const Chunk& other, const Input& input, const RecordInfo& from, std::uint32_t from_type,
                   std::uint32_t target, const RecordInfo& to, std::uint32_t to_type);

  /// Gives each push that has no id its position, counting on from `pushed`.
  void number_pushes(std::uint64_t& pushed);

  /// Turns a sound push into one that is refused.
  void refuse(std::size_t place, Fault fault);

  /// The last input is a push, whose value was left missing. It does nothing if that push is refused whole.
  void refuse_value_of_last(Fault fault);

  /// That of a sound push whose type has a time, or of an advance. For any other input it is `Time::min()`.
  [[nodiscard]] Time time_of(const Input& input) const {
    if (input.kind == Input::Kind::advance) return Time{Duration{static_cast<std::int64_t>(input.id)}};
    if (input.kind != Input::Kind::push || input.faulty) return Time::min();
    const Table& own = tables_[input.target];
    if (!own.time_field_) return Time::min();
    return Time{Duration{static_cast<std::int64_t>(own.column(*own.time_field_)[input.row])}};
  }

  /// Of a sound push or addition, whose record is of this type.
  [[nodiscard]] Value value_of(const Input& input, const RecordInfo& record, std::size_t type,
                               std::size_t field) const {
    const Table& own = tables_[type];
    return own.is_missing(field, input.row) ? Value{} : value(record.fields[field].type, own.column(field)[input.row]);
  }

  [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
  [[nodiscard]] const Table& table(std::size_t type) const { return tables_[type]; }
  [[nodiscard]] const Fault& fault(const Input& input) const { return faults_[input.row]; }
  [[nodiscard]] std::span<const Fault> refused_values(const Input& input) const;

  [[nodiscard]] std::string_view text(std::uint64_t cell) const {
    std::size_t size = 0;
    std::memcpy(&size, &text_[cell], sizeof size);
    return {&text_[cell] + sizeof size, size};
  }

  [[nodiscard]] Value value(Type type, std::uint64_t cell) const {
    return type == Type::text ? Value{text(cell)} : detail::Access::from_word(type, cell);
  }

  [[nodiscard]] Label label(const Input& input) const { return {value(input.id_type, input.id), input.tag}; }

  /// A group counts as one.
  [[nodiscard]] std::size_t size() const { return inputs_.size() - grouped_; }

  [[nodiscard]] std::size_t text_size() const { return text_used_; }

  /// Keeps the memory.
  void clear();

 private:
  std::uint64_t keep(std::string_view text);
  std::uint64_t cell(Value value) {
    return base::is_text(value) ? keep(base::text(value)) : detail::Access::word(value);
  }
  Table& table_with_room(std::uint32_t type, const RecordInfo& record, std::size_t rows = 1);
  bool fill_column(Table& table, const RecordInfo& record, std::size_t field, const GivenColumn& column,
                   std::size_t rows);
  bool list_pushes(std::uint32_t type, std::size_t first_row, std::size_t rows, std::span<const Label> labels);
  void keep_all(const std::string_view* texts, const std::uint8_t* missing, std::size_t rows, std::uint64_t* cells);
  void append_values(Input::Kind kind, std::uint32_t target, std::uint32_t type, const RecordInfo& record,
                     std::span<const Value> values, const Label& label, bool is_mended);
  Input labelled(Input::Kind kind, std::uint32_t target, const Label& label);
  void append_mended(Input::Kind kind, std::uint32_t target, std::uint32_t type, const RecordInfo& record,
                     std::span<const Value> values, const Label& label);

  std::vector<Input> inputs_;
  std::size_t grouped_ = 0;
  std::vector<Table> tables_;
  std::vector<std::uint32_t> tables_in_use_;
  std::vector<Fault> faults_;
  std::map<std::size_t, std::vector<Fault>> refused_values_;  // They are kept by the place of their input.
  std::vector<char> text_;                                    // each text after its size
  std::size_t text_used_ = 0;
};

}  // namespace infuse::store
