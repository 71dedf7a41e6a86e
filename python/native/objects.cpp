#include "native/objects.hpp"

#include <fmt/format.h>
#include <pybind11/gil_safe_call_once.h>

#include <infuse/detail/dynamic_predicates.hpp>

#include "native/arrow_output.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;
using namespace py::literals;

struct Calendar {
  py::object module = py::module_::import("datetime");
  py::object date = module.attr("date"), datetime = module.attr("datetime"), timedelta = module.attr("timedelta");
  py::object local_epoch = datetime(1970, 1, 1),
             epoch = datetime(1970, 1, 1, "tzinfo"_a = module.attr("timezone").attr("utc"));
  py::object microsecond = timedelta(0, 0, 1);

  static const Calendar& get() {
    PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<Calendar> own;
    return own.call_once_and_store_result([] { return Calendar{}; }).get_stored();
  }

  [[nodiscard]] Duration duration_of(py::handle span) const {
    return Duration{span.attr("__floordiv__")(microsecond).cast<std::int64_t>()};
  }
};

py::list list_of(const auto& items, const auto& convert) {
  py::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

py::dict fields_dict(RecordView record) {
  py::dict fields;
  for (const auto* infos : {&record.info().fields, &record.info().computed}) {
    for (const FieldInfo& field : *infos) fields[py::str{field.name}] = object_of(record[field.name]);
  }
  return fields;
}

py::dict record_dict(RecordView record) { return py::dict{"id"_a = record.id(), "fields"_a = fields_dict(record)}; }

py::dict event_dict(const Event& event) {
  return py::dict{"event"_a = event.raised() ? "raised" : "cleared", "time"_a = object_of(event.time),
                  **dict_of(event.violation)};
}

py::dict alarm_event_dict(const AlarmEvent& event) {
  py::dict dict{"event"_a = event.opened() ? "opened" : "closed", "time"_a = object_of(event.time),
                **dict_of(event.alarm)};
  if (event.cause) dict["cause"] = name_of(*event.cause);
  return dict;
}

py::dict verdict_dict(const Verdict& verdict) {
  py::dict dict{"event"_a = detail::name_of(verdict.kind),
                "time"_a = object_of(verdict.time),
                "constraint"_a = object_of(verdict.cause ? Value{verdict.cause->constraint()} : Value{}),
                "reason"_a = object_of(verdict.cause ? Value{verdict.cause->reason()} : Value{}),
                "record"_a = verdict.record.info().name,
                **record_dict(verdict.record)};
  if (verdict.passed_unchecked()) dict["unchecked"] = true;
  return dict;
}

py::dict refusal_dict(const Refusal& refusal) {
  return py::dict{"id"_a = refusal.id, "reason"_a = name_of(refusal.reason),
                  "field"_a = object_of(refusal.field.empty() ? Value{} : Value{refusal.field}),
                  "message"_a = refusal.message};
}

py::dict error_dict(const PredicateError& error) {
  return py::dict{"constraint"_a = error.constraint, "predicate"_a = error.predicate,
                  "records"_a = list_of(error.records, record_dict), "message"_a = error.message};
}

py::object argument_of(const detail::Argument& argument) {
  if (const auto* value = std::get_if<Value>(&argument)) return object_of(*value);
  return py::module_::import("types").attr("SimpleNamespace")(**fields_dict(std::get<RecordView>(argument)));
}

}  // namespace

NamedValue named_value(const std::string& name, py::handle value) {
  if (value.is_none()) return {name, {}};
  if (py::isinstance<py::str>(value)) return {name, value.cast<std::string_view>()};
  if (py::isinstance<py::bool_>(value)) return {name, value.cast<bool>()};
  if (py::isinstance<py::float_>(value))
    return {name, std::isnan(value.cast<double>()) ? Value{} : value.cast<double>()};
  if (py::isinstance<py::int_>(value)) {
    int overflow = 0;
    const std::int64_t whole = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    return {name, overflow == 0 ? Value{whole} : value.cast<double>()};
  }
  const Calendar& calendar = Calendar::get();
  const std::string type = py::str{py::type::of(value).attr("__name__")};
  if (type == "NaTType" || type == "NAType") return {name, {}};  // of pandas
  if (py::isinstance(value, calendar.datetime))
    return {name, Time{calendar.duration_of(
                      value - (value.attr("utcoffset")().is_none() ? calendar.local_epoch : calendar.epoch))}};
  if (py::isinstance(value, calendar.date))
    return {name, Time{calendar.duration_of(value - calendar.local_epoch.attr("date")())}};
  if (py::isinstance(value, calendar.timedelta)) return {name, calendar.duration_of(value)};
  if (type == "Decimal") return {name, value.cast<double>()};
  if (type == "datetime64") return named_value(name, value.attr("astype")("datetime64[us]").attr("item")());
  if (py::hasattr(value, "dtype") && py::hasattr(value, "item"))
    return named_value(name, value.attr("item")());  // of NumPy
  throw py::type_error(
      fmt::format("'{}' is of the type {}, and must be a bool, a number, a str, a datetime or None", name, type));
}

Fields fields_of(const py::dict& values) {
  Fields fields;
  fields.reserve(values.size());
  for (const auto& [name, value] : values) fields.push_back(named_value(py::str{name}, value));
  return fields;
}

py::object object_of(Value value) {
  if (value.missing()) return py::none{};
  switch (*value.type()) {
    case Type::text:
      return py::str{value.get<std::string_view>()};
    case Type::boolean:
      return py::bool_{value.get<bool>()};
    case Type::integer:
      return py::int_{value.get<std::int64_t>()};
    case Type::real:
      return py::float_{value.get<double>()};
    case Type::time:
      return Calendar::get().epoch + object_of(value.get<Time>().time_since_epoch());
    default:
      return Calendar::get().microsecond * py::int_{value.get<Duration>().count()};
  }
}

py::dict dict_of(const Violation& violation) {
  const auto binding_dict = [](const Binding& binding) {
    return py::dict{"variable"_a = binding.variable, "context"_a = binding.context, **record_dict(binding.record)};
  };
  return py::dict{"constraint"_a = violation.constraint(), "message"_a = violation.message(),
                  "reason"_a = violation.reason(), "bindings"_a = list_of(violation.bindings(), binding_dict)};
}

py::dict dict_of(const Alarm& alarm) {
  py::dict own{"alarm"_a = alarm.info().name,
               "severity"_a = alarm.info().severity,
               "key"_a = list_of(alarm.key(), object_of),
               "since"_a = object_of(alarm.since()),
               "violations"_a = alarm.violations(),
               **dict_of(alarm.violation())};
  own["message"] = alarm.message();
  return own;
}

py::dict dict_of(const Outcome& outcome) {
  return py::dict{
      "events"_a = list_of(outcome.events, event_dict), "alarms"_a = list_of(outcome.alarms, alarm_event_dict),
      "verdicts"_a = list_of(outcome.verdicts, verdict_dict), "refusals"_a = list_of(outcome.refusals, refusal_dict),
      "errors"_a = list_of(outcome.errors, error_dict)};
}

PythonPredicates::PythonPredicates(const py::dict& functions)
    : failure_(std::make_shared<std::optional<py::error_already_set>>()) {
  for (const auto& [name, given] : functions) {
    if (PyCallable_Check(given.ptr()) == 0)
      throw py::type_error(fmt::format("the predicate '{}' is not callable", std::string{py::str{name}}));
    // The checker copies and drops it without the GIL.
    const std::shared_ptr<PyObject> function{given.inc_ref().ptr(), [](PyObject* own) {
                                               const py::gil_scoped_acquire gil;
                                               Py_DECREF(own);
                                             }};
    detail::define_for_any(
        defined_, py::str{name}, [function, failure = failure_](std::span<const detail::Argument> arguments) {
          const py::gil_scoped_acquire gil;
          try {
            return static_cast<bool>(py::bool_{py::handle{function.get()}(*list_of(arguments, argument_of))});
          } catch (const py::error_already_set& error) {
            if (!*failure || !error.matches(PyExc_Exception)) *failure = error;
            throw std::runtime_error(py::repr(error.value()));
          }
        });
  }
}

}  // namespace infuse::python
