// From Python's values to the library's. `_values.py` has already reduced them to a few plain kinds, so no code of the
// caller's runs here.
#pragma once

#include <pybind11/pybind11.h>

#include <infuse/batch.hpp>

#include "read/error.hpp"
#include "read/fields/record_parsers.hpp"

namespace infuse::python {

/// A text points into the object. A time with no zone is in UTC.
Value value_of(pybind11::handle plain);

Fields fields_of(const pybind11::dict& plain_values);

/// The values of one record, as its type's declarations read them.
struct GivenRecord {
  GivenRecord(const pybind11::dict& plain_values, const RecordInfo& record, io::RecordParsers& parsers);

  Fields fields;
  std::optional<io::BadRecord> fault;         ///< It is that of a field which is not optional.
  std::vector<io::BadRecord> refused_values;  ///< Their fields are optional, and are left missing.
};

}  // namespace infuse::python
