#include "native/objects.hpp"

#include <pybind11/gil_safe_call_once.h>

#include "native/arrow_output.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;
using namespace py::literals;

/// The Python objects that results are made from.
struct Imports {
  py::object datetime = py::module_::import("datetime");
  py::object epoch = datetime.attr("datetime")(1970, 1, 1, "tzinfo"_a = datetime.attr("timezone").attr("utc"));
  py::object microsecond = datetime.attr("timedelta")(0, 0, 1);
  py::object simple_namespace = py::module_::import("types").attr("SimpleNamespace");
  py::object record_dict = py::module_::import("infuse._values").attr("RecordDict");

  static const Imports& get() {
    PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<Imports> own;
    return own.call_once_and_store_result([] { return Imports{}; }).get_stored();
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

/// The same items, in a dict that `Checker.drop` takes.
py::object with_handle(const Record& record, const py::dict& items) {
  py::object dict = Imports::get().record_dict(items);
  dict.attr("handle") = record;
  return dict;
}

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

py::object verdict_dict(const Verdict& verdict) {
  py::dict dict{"event"_a = name_of(verdict.kind),
                "time"_a = object_of(verdict.time),
                "constraint"_a = object_of(verdict.cause ? Value{verdict.cause->constraint()} : Value{}),
                "reason"_a = object_of(verdict.cause ? Value{verdict.cause->reason()} : Value{}),
                "record"_a = verdict.record.info().name,
                **record_dict(verdict.record)};
  if (verdict.passed_unchecked()) dict["unchecked"] = true;

  py::dict flags;
  for (const auto& [field, flag, tests] : verdict.flags())
    flags[py::str{field}] = py::dict{"flag"_a = static_cast<int>(flag),
                                     "tests"_a = list_of(tests, [](std::string_view test) { return py::str{test}; })};
  if (!flags.empty()) dict["flags"] = flags;
  return with_handle(verdict.record, dict);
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

}  // namespace

py::object namespace_of(RecordView record) { return Imports::get().simple_namespace(**fields_dict(record)); }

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
      return Imports::get().epoch + object_of(value.get<Time>().time_since_epoch());
    default:
      return Imports::get().microsecond * py::int_{value.get<Duration>().count()};
  }
}

py::dict dict_of(const Violation& violation) {
  const auto binding_dict = [](const Binding& binding) {
    return with_handle(binding.record, py::dict{"variable"_a = binding.variable, "context"_a = binding.context,
                                                **record_dict(binding.record)});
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

}  // namespace infuse::python
