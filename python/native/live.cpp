#include "native/live.hpp"

#include <pybind11/stl.h>

#include <sstream>

#include <infuse/state_file.hpp>

#include "native/objects.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;

class Live {
 public:
  /// From rules, or else from the bytes of a snapshot.
  Live(const py::object& origin, const py::dict& settings) : predicates_(settings["predicates"]) {
    const auto duration = [&](const char* name) {
      return named_value(name, settings[name]).value().get<std::optional<Duration>>();
    };
    const Options options{.threads = settings["threads"].cast<std::size_t>(),
                          .reorder = duration("reorder").value_or(Duration::zero()),
                          .max_jump = duration("max_jump"),
                          .max_elements = settings["max_elements"].cast<std::optional<std::size_t>>(),
                          .predicates = predicates_.defined(),
                          .max_violations = settings["max_violations"].cast<std::optional<std::size_t>>(),
                          .all_violations = settings["violations"].cast<bool>(),
                          .all_verdicts = settings["passed"].cast<bool>(),
                          .application_clock = settings["application_clock"].cast<bool>()};
    if (py::isinstance<Rules>(origin)) {
      checker_.emplace(origin.cast<const Rules&>(), options);
      return;
    }
    std::istringstream in{origin.cast<std::string>()};
    const py::gil_scoped_release released;
    Restored restored = Checker::restore(in, options);
    checker_.emplace(std::move(restored.checker));
    bookmark_ = std::move(restored.bookmark);
  }

  [[nodiscard]] py::bytes bookmark() const { return bookmark_; }

  /// Without the GIL, which a predicate on another thread would wait for.
  auto call(const auto& function) {
    if (std::exchange(is_busy_, true))
      throw std::runtime_error("the checker is in use, by another thread or by the call that runs this predicate");
    const std::unique_ptr<bool, void (*)(bool*)> ending{&is_busy_, [](bool* is_busy) { *is_busy = false; }};
    const py::gil_scoped_release released;
    return function(*checker_);
  }

  py::dict outcome_of(const std::function<Outcome(Checker&)>& function) {
    const Outcome outcome = call(function);
    // An interrupt must not end as an unknown test, and the call's results must not be lost to it.
    const std::optional<py::error_already_set> failure = predicates_.take_failure();
    if (failure && failure->matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
    return dict_of(outcome);
  }

 private:
  PythonPredicates predicates_;
  std::optional<Checker> checker_;
  std::string bookmark_;
  bool is_busy_ = false;
};

template <typename Item>
py::list dicts_of(const std::vector<Item>& items) {
  py::list list;
  for (const Item& item : items) list.append(dict_of(item));
  return list;
}

void bind_changes(py::class_<Live>& live) {
  live.def("push", [](Live& self, const std::string& record, const py::dict& given, py::handle id) {
    return self.outcome_of([&, fields = fields_of(given), label = named_value("id", id)](Checker& checker) {
      return checker.push(record, fields, label.value());
    });
  });
  live.def("add", [](Live& self, const std::string& context, py::handle id, const py::dict& given) {
    return self.outcome_of([&, fields = fields_of(given), label = named_value("id", id)](Checker& checker) {
      return checker.add(context, label.value(), fields);
    });
  });
  live.def("remove", [](Live& self, const std::string& context, py::handle id) {
    return self.outcome_of(
        [&, label = named_value("id", id)](Checker& checker) { return checker.remove(context, label.value()); });
  });
  live.def("advance", [](Live& self, py::handle to) {
    const NamedValue time = named_value("time", to);
    if (time.value().type() != Type::time) throw py::value_error("advance needs a time, as a datetime");
    return self.outcome_of([&](Checker& checker) { return checker.advance(time.value().get<Time>()); });
  });
  live.def("rewind", [](Live& self, py::handle to) {
    const NamedValue time = named_value("time", to);
    if (time.value().type() != Type::time) throw py::value_error("rewind needs a time, as a datetime");
    return self.outcome_of([&](Checker& checker) { return checker.rewind(time.value().get<Time>()); });
  });
  live.def("drain", [](Live& self) { return self.outcome_of(&Checker::drain); });
  live.def("settle", [](Live& self) { return self.outcome_of(&Checker::settle); });
  live.def("reload", [](Live& self, const Rules& rules) {
    return self.outcome_of([&](Checker& checker) { return checker.reload(rules); });
  });
}

}  // namespace

void bind_live(py::module_& module) {
  py::class_<Live> live{module, "Live"};
  live.def(py::init<const py::object&, const py::dict&>()).def("bookmark", &Live::bookmark);
  bind_changes(live);
  live.def("clock", [](Live& self) { return object_of(self.call(std::mem_fn(&Checker::clock))); });
  live.def("next_due", [](Live& self) { return object_of(self.call(std::mem_fn(&Checker::next_due))); });
  live.def("violations",
           [](Live& self) { return dicts_of(self.call([](Checker& checker) { return checker.violations(); })); });
  live.def("alarms", [](Live& self) { return dicts_of(self.call(std::mem_fn(&Checker::alarms))); });
  live.def("save", [](Live& self, const std::string& path, const std::string& bookmark) {
    self.call([&](Checker& checker) { StateFile{path}.save(checker, bookmark); });
  });
  live.def("snapshot", [](Live& self, const std::string& bookmark) {
    std::ostringstream out;
    self.call([&](Checker& checker) { checker.save(out, bookmark); });
    return py::bytes{out.view()};
  });
}

}  // namespace infuse::python
