// Between the library's values and Python's. Results are dicts with the keys of the `json` format.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>

#include <infuse/batch.hpp>
#include <infuse/options.hpp>
#include <infuse/outcome.hpp>

namespace infuse::python {

/// None and NaN are missing, and a time with no zone is in UTC. Throws TypeError, with the name, for any other type.
NamedValue named_value(const std::string& name, pybind11::handle value);
Fields fields_of(const pybind11::dict& values);

pybind11::object object_of(Value value);
pybind11::dict dict_of(const Violation& violation);
pybind11::dict dict_of(const Alarm& alarm);
pybind11::dict dict_of(const Outcome& outcome);

/// The functions that stand for extern predicates.
class PythonPredicates {
 public:
  explicit PythonPredicates(const pybind11::dict& functions);

  [[nodiscard]] const Predicates& defined() const { return defined_; }

  /// With the GIL: the first exception that a function has raised since the last time. A checker takes it for an
  /// unknown test, but not every caller should.
  std::optional<pybind11::error_already_set> take_failure() { return std::exchange(*failure_, std::nullopt); }

 private:
  Predicates defined_;
  std::shared_ptr<std::optional<pybind11::error_already_set>> failure_;
};

}  // namespace infuse::python
