#include "native/values.hpp"

#include <cmath>

namespace infuse::python {
namespace {

namespace py = pybind11;

/// These are the marks of `_values.py`.
enum class Mark : std::uint8_t { none, instant, local_time, duration, rounded };

Mark mark_of(py::handle plain) {
  if (!py::isinstance<py::tuple>(plain)) return Mark::none;
  return static_cast<Mark>(py::reinterpret_borrow<py::tuple>(plain)[0].cast<std::uint8_t>());
}

Value read_as_declared(py::handle plain, io::CellParser& parser) {
  const Value value = value_of(plain);
  const Type type = parser.field().type;
  if (mark_of(plain) == Mark::rounded && type == Type::integer)
    parser.refuse(fmt::format("a number near {} is not a 64-bit int", to_string(value)));
  if (mark_of(plain) == Mark::local_time && type == Type::time) return parser.convert_local(value.get<Time>());
  return value;
}

}  // namespace

Value value_of(py::handle plain) {
  if (plain.is_none()) return {};
  if (py::isinstance<py::str>(plain)) {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(plain.ptr(), &size);
    if (text == nullptr) throw py::error_already_set{};
    return std::string_view{text, static_cast<std::size_t>(size)};
  }
  if (py::isinstance<py::bool_>(plain)) return plain.cast<bool>();
  if (py::isinstance<py::int_>(plain)) return plain.cast<std::int64_t>();
  if (py::isinstance<py::float_>(plain)) return std::isnan(plain.cast<double>()) ? Value{} : plain.cast<double>();

  const py::object number = plain.cast<py::tuple>()[1];
  if (mark_of(plain) == Mark::rounded) return number.cast<double>();
  const Duration duration{number.cast<std::int64_t>()};
  return mark_of(plain) == Mark::duration ? Value{duration} : Value{Time{duration}};
}

Fields fields_of(const py::dict& plain_values) {
  Fields fields;
  for (const auto& [name, plain] : plain_values) fields.emplace_back(name.cast<std::string>(), value_of(plain));
  return fields;
}

GivenRecord::GivenRecord(const py::dict& plain_values, const RecordInfo& record, io::RecordParsers& parsers) {
  fields.reserve(plain_values.size());
  for (const auto& [key, plain] : plain_values) {
    auto name = key.cast<std::string>();
    const auto field =
        mark_of(plain) == Mark::none ? record.fields.end() : std::ranges::find(record.fields, name, &FieldInfo::name);
    if (field == record.fields.end()) {
      fields.emplace_back(std::move(name), value_of(plain));
      continue;
    }
    try {
      fields.emplace_back(std::move(name), read_as_declared(plain, *parsers.of(record)[field - record.fields.begin()]));
    } catch (const io::BadRecord& bad_value) {
      if (field->optional) {
        refused_values.push_back(bad_value);
      } else if (!fault) {
        fault = bad_value;
      }
    }
  }
}

}  // namespace infuse::python
