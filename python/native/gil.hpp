// While Python shuts down, it ends any daemon thread that asks for the GIL by unwinding its stack. C++ frames do not
// survive that, so these helpers leave such a thread asleep until the process exits, as Python 3.14 itself does.
#pragma once

#include <pybind11/pybind11.h>

namespace infuse::python {

/// Lets other threads run Python for as long as it lives.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
  PyThreadState* outer_state_;
};

/// Takes the GIL, on any thread that does not have it. Throws if Python has shut down.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

 private:
  PyThreadState* released_state_;
  PyGILState_STATE foreign_state_ = PyGILState_UNLOCKED;
};

/// Use it for any function that may run Python code, since that gives up the GIL now and then.
pybind11::object call_python(pybind11::handle function, const pybind11::tuple& arguments);

}  // namespace infuse::python
