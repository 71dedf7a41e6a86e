// From the library's values and results to Python's. Results are dicts with the keys of the `json` format.
#pragma once

#include <pybind11/pybind11.h>

#include <infuse/outcome.hpp>

namespace infuse::python {

pybind11::object object_of(Value value);
pybind11::dict dict_of(const Violation& violation);
pybind11::dict dict_of(const Alarm& alarm);
pybind11::dict dict_of(const Outcome& outcome);

/// An object with the record's fields as attributes.
pybind11::object namespace_of(RecordView record);

}  // namespace infuse::python
