#pragma once

#include <pybind11/pybind11.h>

namespace infuse::python {

/// `match_columns` and `ColumnParser`, which find and read a table's columns as the command does those of a file.
void bind_column_parser(pybind11::module_& module);

}  // namespace infuse::python
