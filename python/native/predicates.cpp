#include "native/predicates.hpp"

#include <fmt/format.h>

#include "native/gil.hpp"
#include "native/objects.hpp"

#include <infuse/predicates.hpp>

namespace infuse::python {
namespace {

namespace py = pybind11;

py::tuple objects_of(std::span<const Predicates::Argument> arguments) {
  py::list objects;
  for (const Predicates::Argument& argument : arguments) {
    const auto* value = std::get_if<Value>(&argument);
    objects.append(value != nullptr ? object_of(*value) : namespace_of(std::get<RecordView>(argument)));
  }
  return objects;
}

py::object call_builtin(const char* name, py::handle argument) {
  return call_python(py::handle{PyEval_GetBuiltins()}[name], py::make_tuple(argument));
}

}  // namespace

PythonPredicates::PythonPredicates(const py::dict& functions) {
  for (const auto& [name, given] : functions) {
    if (PyCallable_Check(given.ptr()) == 0)
      throw py::type_error(fmt::format("the predicate '{}' is not callable", std::string{py::str{name}}));
    const auto test = [this, function = given.ptr()](std::span<const Predicates::Argument> arguments) {
      const WithGil gil;
      try {
        return call_builtin("bool", call_python(function, objects_of(arguments))).ptr() == Py_True;
      } catch (const py::error_already_set& error) {
        if (!failure_ || !error.matches(PyExc_Exception)) failure_ = error;
        throw std::runtime_error(call_builtin("repr", error.value()).cast<std::string>());
      }
    };
    defined_.define_for_any(py::str{name}, test);
  }
}

}  // namespace infuse::python
