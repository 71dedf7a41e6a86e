// `infuse._native`, which only the package uses. `_native.pyi` has its types.
#include <pybind11/stl.h>

#include <sstream>

#include "native/column_parser.hpp"
#include "native/gil.hpp"
#include "native/live.hpp"
#include "native/objects.hpp"
#include "native/run.hpp"
#include "native/suggestion.hpp"
#include "native/values.hpp"

#include "syntax/text.hpp"

#include <infuse/partitions.hpp>

#include <infuse/rules.hpp>

namespace infuse::python {
namespace {

namespace py = pybind11;

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param): pybind11's signature
  const auto own = [](const char* name) { return py::module_::import("infuse._errors").attr(name); };
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const LoadError& error) {
    py::list diagnostics;
    for (const auto& [file, line, column, message, excerpt] : error.diagnostics())
      diagnostics.append(own("Diagnostic")(file, line, column, message, excerpt));
    py::set_error(own("LoadError"), own("LoadError")(error.what(), diagnostics));
  } catch (const SnapshotError& error) {
    py::set_error(own("SnapshotError"), error.what());
  } catch (const ReadError& error) {
    py::set_error(PyExc_ValueError, error.what());
  } catch (const UsageError& error) {
    py::set_error(PyExc_ValueError, error.what());
  }
}

/// Each is a `Field` of `_fields.py`.
py::list fields_list(const RecordInfo& record) {
  py::list fields;
  for (std::size_t place = 0; place < record.fields.size(); ++place) {
    const auto& [name, type, optional] = record.fields[place];
    const FieldReading& reading = record.reading[place];
    const bool has_form = !reading.time_format.empty() || reading.time_unit;
    fields.append(py::make_tuple(name, (std::ostringstream{} << type).str(), optional, reading.from, has_form,
                                 !reading.time_zone.empty(), reading.numbers_for_missing(), reading.missing_words));
  }
  return fields;
}

/// What a table can hold, by name: whether it is managed, and its fields.
py::dict sources_of(const Rules& rules) {
  py::dict sources;
  for (const RecordInfo& record : rules.records()) {
    if (record.fed) sources[py::str{record.name}] = py::make_tuple(false, fields_list(record));
  }
  for (const ContextInfo& context : rules.contexts()) {
    if (context.managed) sources[py::str{context.name}] = py::make_tuple(true, fields_list(*context.record));
  }
  return sources;
}

py::list shares_of(const Rules& rules) {
  py::list all;
  for (auto& [by, constraints, keys, contexts, overlap, description] : partitionings(rules)) {
    keys.merge(contexts);
    const char* const way = by == Partitioning::By::key ? "key" : by == Partitioning::By::time ? "time" : "nothing";
    all.append(py::make_tuple(way, constraints, keys, overlap.count(), description));
  }
  return all;
}

void bind_rules(py::module_& module) {
  py::class_<Rules>{module, "Rules"}
      .def(py::init(
          [](const py::bytes& text, const std::string& name) { return Rules::parse(std::string_view{text}, name); }))
      .def("with_constants",
           [](const Rules& rules, const py::dict& values) { return rules.with_constants(fields_of(values)); })
      .def("with_alarms_by",
           [](const Rules& rules, const std::string& field, py::handle clear_after) {
             return rules.with_alarms_by(field, value_of(clear_after).get<std::optional<Duration>>());
           })
      .def("with_only",
           [](const Rules& rules, const std::vector<std::size_t>& constraints) { return rules.with_only(constraints); })
      .def("constraints",
           [](const Rules& rules) {
             py::list names;
             for (const ConstraintInfo& constraint : rules.constraints()) names.append(constraint.name);
             return names;
           })
      .def("sources", sources_of)
      .def("checked", [](const Rules& rules, const std::string& record) { return rules.record(record).checked; })
      .def("shares", shares_of)
      .def("explain", &explain)
      .def("warnings", &warnings);
}

void bind_run(py::module_& module) {
  const py::call_guard<WithoutGil> without_gil;
  py::class_<Run>{module, "Run"}
      .def(py::init([](const Rules& rules, const std::vector<std::string>& sources, const py::dict& predicates,
                       const std::optional<std::vector<std::string>>& places, std::size_t threads, py::handle max_jump,
                       std::optional<std::size_t> max_violations, bool sorted, bool drain, bool passed, bool details,
                       const std::optional<std::string>& report_title) {
             const auto jump = value_of(max_jump).get<std::optional<Duration>>();
             return std::make_unique<Run>(rules,
                                          Run::Settings{sources, places.value_or(sources), threads, jump,
                                                        max_violations, sorted, drain, passed, details, report_title},
                                          predicates);
           }),
           py::arg("rules"), py::arg("sources"), py::arg("predicates"), py::kw_only(), py::arg("places") = py::none(),
           py::arg("threads"), py::arg("max_jump") = py::none(), py::arg("max_violations") = py::none(),
           py::arg("sorted") = true, py::arg("drain") = false, py::arg("passed") = false, py::arg("details") = false,
           py::arg("report_title") = py::none())
      .def("note_order", &Run::note_order)
      .def("open", &Run::open)
      .def("open_file", &Run::open_file)
      .def("load", &Run::load, without_gil)
      .def("step", &Run::step, without_gil)
      .def("advance", &Run::advance, without_gil)
      .def("finish", &Run::finish, without_gil)
      .def("take", &Run::take)
      .def("cancel", &Run::cancel)
      .def("records", &Run::records)
      .def("summary", &Run::summary)
      .def("report", &Run::report)
      .def("clean_rows", &Run::clean_rows)
      .def("clean_records", &Run::clean_records)
      .def("row_names", &Run::row_names);
}

}  // namespace
}  // namespace infuse::python

PYBIND11_MODULE(_native, module) {
  pybind11::register_local_exception_translator(infuse::python::translate);
  module.attr("default_max_jump") = infuse::python::object_of(infuse::Value{infuse::default_max_jump});
  module.attr("default_max_violations") = infuse::Options{}.max_violations;
  module.attr("max_source_bytes") = infuse::syntax::max_source_bytes;
  infuse::python::bind_rules(module);
  infuse::python::bind_run(module);
  infuse::python::bind_live(module);
  infuse::python::bind_column_parser(module);
  infuse::python::bind_suggestion(module);
}
