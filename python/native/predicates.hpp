#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <utility>

#include <infuse/predicates.hpp>

namespace infuse::python {

/// The Python functions that stand for extern predicates.
class PythonPredicates {
 public:
  /// The caller keeps the functions alive. Python's garbage collector cannot see a reference from here, so an object
  /// whose method is its own checker's predicate would never be freed.
  explicit PythonPredicates(const pybind11::dict& functions);
  PythonPredicates(const PythonPredicates&) = delete;
  PythonPredicates& operator=(const PythonPredicates&) = delete;
  ~PythonPredicates() = default;

  /// They must not be called once this is gone.
  [[nodiscard]] const Predicates& defined() const { return defined_; }

  /// With the GIL: the first exception that a function has raised since the last time, or else the latest that asks the
  /// program to end. A checker takes it for an unknown test, but not every caller should.
  std::optional<pybind11::error_already_set> take_failure() { return std::exchange(failure_, std::nullopt); }

 private:
  Predicates defined_;
  std::optional<pybind11::error_already_set> failure_;
};

}  // namespace infuse::python
