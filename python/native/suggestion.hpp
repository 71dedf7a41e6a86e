#pragma once

#include <pybind11/pybind11.h>

namespace infuse::python {

void bind_suggestion(pybind11::module_& module);

}  // namespace infuse::python
