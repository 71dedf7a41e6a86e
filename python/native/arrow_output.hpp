// The results, in Arrow's layout. `_tables.py` has their schemas, with the columns in the order that they are filled
// here.
#pragma once

#include <pybind11/pybind11.h>

#include <string>
#include <vector>

#include <infuse/outcome.hpp>

namespace infuse::python {

class OutputColumn {
 public:
  void append(std::optional<std::string_view> text);
  void append(std::optional<std::int64_t> number);
  void append(std::optional<Time> time);
  void append(const std::vector<Binding>& bindings);

  /// A value of a field of that type. A bool is written as an int, which `_tables.py` turns back.
  void append(Value value, Type type);

  /// Its length, its validity, offsets and data as bytes, and its children.
  [[nodiscard]] pybind11::tuple buffers() const;

 private:
  void end_cell(bool is_valid);
  void end_at(std::size_t offset);

  std::size_t length_ = 0;
  std::string validity_;
  std::vector<std::int32_t> offsets_{0};
  std::string data_;
  std::vector<OutputColumn> children_;
};

class Tables {
 public:
  /// With `details`, an event has its message and its reason.
  explicit Tables(bool details) : details_(details) {}

  void add(const Event& event);
  void add(const Alarm& alarm, std::optional<Time> opened, const AlarmEvent* closing);

  // `source` names the record type or the managed context.
  void add(const Verdict& verdict, std::string_view source);
  void add(const Refusal& refusal, std::string_view source);

  /// Most values are good, so only the others get a row.
  void add(const FieldFlag& flag, std::string_view record, std::string_view id, std::uint64_t tag);

  [[nodiscard]] std::size_t rows() const { return rows_; }

  /// The buffers of each table's columns, by its name. It leaves the tables empty.
  pybind11::dict take();

 private:
  void add_row(std::vector<OutputColumn>& table, const auto&... cells);

  bool details_;
  std::size_t rows_ = 0;
  std::vector<OutputColumn> events_, alarms_, verdicts_, refusals_, flags_;
};

}  // namespace infuse::python
