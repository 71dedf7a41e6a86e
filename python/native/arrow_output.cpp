#include "native/arrow_output.hpp"

#include <fmt/format.h>

#include <bit>

#include "read/place.hpp"
#include "write/episodes_csv.hpp"

namespace infuse::python {

namespace py = pybind11;
using Text = std::optional<std::string_view>;
using Number = std::optional<std::int64_t>;

void OutputColumn::end_cell(bool is_valid) {
  if (length_ % 8 == 0) validity_ += '\0';
  validity_.back() = static_cast<char>(validity_.back() | (is_valid ? 1 : 0) << length_++ % 8);
}

void OutputColumn::end_at(std::size_t offset) {
  if (offset > std::size_t{INT32_MAX})
    throw std::length_error("a few thousand records have given more than 2 GiB of results");
  offsets_.push_back(static_cast<std::int32_t>(offset));
}

void OutputColumn::append(Text text) {
  end_at((data_ += text.value_or("")).size());
  end_cell(text.has_value());
}

void OutputColumn::append(Number number) {
  const std::int64_t word = number.value_or(0);
  data_.append(reinterpret_cast<const char*>(&word), sizeof word);
  end_cell(number.has_value());
}

void OutputColumn::append(std::optional<Time> time) {
  append(time ? Number{time->time_since_epoch().count()} : std::nullopt);
}

void OutputColumn::append(Value value, Type type) {
  if (type == Type::text) {
    append(value.get<Text>());
  } else if (value.missing()) {
    append(Number{});
  } else if (type == Type::time) {
    append(std::optional{value.get<Time>()});
  } else if (type == Type::duration) {
    append(Number{value.get<Duration>().count()});
  } else if (type == Type::real) {
    append(Number{std::bit_cast<std::int64_t>(value.get<double>())});
  } else {
    append(Number{type == Type::boolean ? std::int64_t{value.get<bool>() ? 1 : 0} : value.get<std::int64_t>()});
  }
}

void OutputColumn::append(const std::vector<Binding>& bindings) {
  children_.resize(2);
  for (const Binding& binding : bindings) {
    children_[0].append(Text{binding.variable});
    children_[1].append(Text{binding.record.id()});
  }
  end_at(children_[0].length_);
  end_cell(true);
}

py::tuple OutputColumn::buffers() const {
  py::list children;
  for (const OutputColumn& child : children_) children.append(child.buffers());
  const py::bytes offsets{reinterpret_cast<const char*>(offsets_.data()), offsets_.size() * sizeof offsets_.front()};
  return py::make_tuple(length_, py::bytes{validity_}, offsets, py::bytes{data_}, children);
}

void Tables::add_row(std::vector<OutputColumn>& table, const auto&... cells) {
  table.resize(sizeof...(cells));
  OutputColumn* column = table.data();
  (column++->append(cells), ...);
  ++rows_;
}

void Tables::add(const Event& event) {
  const Violation& violation = event.violation;
  const Text kind = event.raised() ? "raised" : "cleared", constraint = violation.constraint();
  if (!details_) return add_row(events_, kind, constraint, event.time, violation.bindings());
  add_row(events_, kind, constraint, event.time, violation.bindings(), Text{violation.message()},
          event.raised() ? Text{violation.reason()} : std::nullopt);
}

void Tables::add(const Alarm& alarm, std::optional<Time> opened, const AlarmEvent* closing) {
  const AlarmInfo& info = alarm.info();
  add_row(alarms_, Text{info.name}, Text{info.constraint}, Text{info.severity}, Text{io::key_text(alarm.key())},
          alarm.since(), opened, closing ? closing->time : std::nullopt,
          Number{static_cast<std::int64_t>(alarm.violations())}, Text{alarm.message()}, alarm.violation().bindings(),
          closing ? Text{name_of(closing->cause.value())} : std::nullopt);
}

void Tables::add(const Verdict& verdict, std::string_view source) {
  add_row(verdicts_, Text{name_of(verdict.kind)}, verdict.cause ? Text{verdict.cause->constraint()} : std::nullopt,
          verdict.time, Text{source}, Text{verdict.record.id()});
}

void Tables::add(const Refusal& refusal, std::string_view source) {
  add_row(refusals_, source.empty() ? std::nullopt : Text{source},
          refusal.reason == Refusal::Reason::bad_id ? std::nullopt : Text{refusal.id}, Text{name_of(refusal.reason)},
          refusal.field.empty() ? std::nullopt : Text{refusal.field}, Text{refusal.message});
}

void Tables::add(const FieldFlag& flag, std::string_view record, std::string_view id, std::uint64_t tag) {
  const io::Place place = io::Place::of(tag);
  add_row(flags_, Text{record}, Text{id}, Number{static_cast<std::int64_t>(place.file)},
          Number{static_cast<std::int64_t>(place.line)}, Text{flag.field}, Number{static_cast<std::int64_t>(flag.flag)},
          Text{fmt::to_string(fmt::join(flag.tests, " "))});
}

py::dict Tables::take() {
  py::dict tables;
  for (const auto& [name, table] : {std::pair{"events", &events_},
                                    {"alarms", &alarms_},
                                    {"verdicts", &verdicts_},
                                    {"refusals", &refusals_},
                                    {"flags", &flags_}}) {
    py::list columns;
    for (const OutputColumn& column : std::exchange(*table, {})) columns.append(column.buffers());
    if (!columns.empty()) tables[name] = columns;
  }
  rows_ = 0;
  return tables;
}

}  // namespace infuse::python
