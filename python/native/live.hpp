#pragma once

#include <pybind11/pybind11.h>

namespace infuse::python {

/// What `infuse.Checker` is made of.
void bind_live(pybind11::module_& module);

}  // namespace infuse::python
