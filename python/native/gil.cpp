#include "native/gil.hpp"

#include <unistd.h>

#include <utility>

namespace infuse::python {
namespace {

/// It is set while this thread is in a WithoutGil.
thread_local PyThreadState* released_state = nullptr;

/// The function is one of Python's C functions, which throw nothing. So only the end of the thread can unwind it. If
/// this were inlined into a destructor, the unwinding would terminate the process first.
template <typename Function>
[[gnu::noinline]] void sleep_if_thread_is_ended(const Function& function) {
  struct Sleeper {
    bool has_returned = false;
    ~Sleeper() {
      while (!has_returned) pause();
    }
  } sleeper;
  function();
  sleeper.has_returned = true;
}

void take_back_gil(PyThreadState* state) {
  sleep_if_thread_is_ended([state] { PyEval_RestoreThread(state); });
}

}  // namespace

WithoutGil::WithoutGil() : state_(PyEval_SaveThread()), outer_state_(std::exchange(released_state, state_)) {}

WithoutGil::~WithoutGil() {
  released_state = outer_state_;
  take_back_gil(state_);
}

WithGil::WithGil() : released_state_(std::exchange(released_state, nullptr)) {
  if (released_state_ != nullptr) {
    take_back_gil(released_state_);
    return;
  }
  if (Py_IsInitialized() == 0) throw std::runtime_error("Python has shut down");
  sleep_if_thread_is_ended([this] { foreign_state_ = PyGILState_Ensure(); });
}

WithGil::~WithGil() {
  if (released_state_ != nullptr) {
    released_state = PyEval_SaveThread();
  } else {
    sleep_if_thread_is_ended([this] { PyGILState_Release(foreign_state_); });
  }
}

pybind11::object call_python(pybind11::handle function, const pybind11::tuple& arguments) {
  PyObject* result = nullptr;
  sleep_if_thread_is_ended([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  if (result == nullptr) throw pybind11::error_already_set{};
  return pybind11::reinterpret_steal<pybind11::object>(result);
}

}  // namespace infuse::python
