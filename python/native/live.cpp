#include "native/live.hpp"

#include <pybind11/stl.h>

#include <sstream>

#include <infuse/state_file.hpp>

#include "native/gil.hpp"
#include "native/objects.hpp"
#include "native/predicates.hpp"
#include "native/values.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;

/// `_checker.py` gives each enumerator by its number.
Options options_of(const py::dict& settings, const Predicates& predicates) {
  const auto duration = [&](const char* name) { return value_of(settings[name]).get<std::optional<Duration>>(); };
  const auto choice = [&](const char* name) { return settings[name].cast<std::uint8_t>(); };
  return {.engine = Engine{choice("engine")},
          .schedule = Schedule{choice("schedule")},
          .threads = settings["threads"].cast<std::size_t>(),
          .steps = Steps{choice("steps")},
          .reorder = duration("reorder").value_or(Duration::zero()),
          .max_jump = duration("max_jump"),
          .max_elements = settings["max_elements"].cast<std::optional<std::size_t>>(),
          .predicates = predicates,
          .max_violations = settings["max_violations"].cast<std::optional<std::size_t>>(),
          .all_violations = settings["violations"].cast<bool>(),
          .all_verdicts = settings["passed"].cast<bool>(),
          .application_clock = settings["application_clock"].cast<bool>()};
}

class Live {
 public:
  /// From rules, or else from the bytes of a snapshot.
  Live(const py::object& origin, const py::dict& settings) : predicates_(settings["predicates"]) {
    const Options options = options_of(settings, predicates_.defined());
    if (py::isinstance<Rules>(origin)) {
      checker_.emplace(origin.cast<const Rules&>(), options);
    } else {
      std::istringstream in{origin.cast<std::string>()};
      const WithoutGil released;
      Restored restored = Checker::restore(in, options);
      checker_.emplace(std::move(restored.checker));
      bookmark_ = std::move(restored.bookmark);
    }
    rules_ = checker_->rules();
  }

  [[nodiscard]] py::bytes bookmark() const { return bookmark_; }

  /// Without the GIL, which a predicate on another thread would wait for.
  auto call(const auto& function) {
    if (is_busy_)
      throw std::runtime_error("the checker is in use, by another thread or by the call that runs this predicate");
    is_busy_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> ending{&is_busy_, [](bool* is_busy) { *is_busy = false; }};
    const WithoutGil released;
    return function(*checker_);
  }

  py::dict outcome_of(const std::function<Outcome(Checker&)>& function) { return dict_of(call(function)); }

  /// What a predicate has raised to end the program, such as SystemExit, or else None.
  py::object take_exit() {
    const std::optional<py::error_already_set> failure = predicates_.take_failure();
    return failure && !failure->matches(PyExc_Exception) ? failure->value() : py::none{};
  }

  py::dict push(const std::string& type, const py::dict& values, py::handle id) {
    const GivenRecord record{values, rules_->record(type), parsers_};
    const Label label{value_of(id)};
    if (!record.fault && record.refused_values.empty())
      return outcome_of([&](Checker& checker) { return checker.push(type, record.fields, label); });
    Batch batch{*rules_};
    if (record.fault) {
      batch.refuse(Refusal::Reason::bad_field, label, record.fault->what(), record.fault->field());
    } else {
      batch.push(type, record.fields, label);
      for (const io::BadRecord& value : record.refused_values) batch.refuse_value(value.field(), value.what());
    }
    return apply(batch);
  }

  py::dict add(const std::string& context, py::handle id, const py::dict& values) {
    const GivenRecord record{values, *rules_->context(context).record, parsers_};
    const Label label{value_of(id)};
    if (!record.fault && record.refused_values.empty())
      return outcome_of([&](Checker& checker) { return checker.add(context, label, record.fields); });
    const io::BadRecord& fault = record.fault ? *record.fault : record.refused_values.front();
    Batch batch{*rules_};
    batch.refuse_change(label, fault.what(), fault.field());
    return apply(batch);
  }

  py::dict reload(const Rules& rules) {
    const Outcome outcome = call([&](Checker& checker) { return checker.reload(rules); });
    parsers_.forget_records();
    rules_ = rules;
    return dict_of(outcome);
  }

 private:
  py::dict apply(const Batch& batch) {
    return outcome_of([&](Checker& checker) { return checker.apply(batch); });
  }

  PythonPredicates predicates_;
  std::optional<Checker> checker_;
  std::optional<Rules> rules_;  // Unlike the checker's own, these may be read while it is busy.
  const ReadOptions no_options_;
  io::RecordParsers parsers_{no_options_};
  std::string bookmark_;
  bool is_busy_ = false;
};

template <typename Item>
py::list dicts_of(const std::vector<Item>& items) {
  py::list list;
  for (const Item& item : items) list.append(dict_of(item));
  return list;
}

Time time_of(py::handle plain, std::string_view call) {
  const Value time = value_of(plain);
  if (time.type() != Type::time) throw py::value_error(fmt::format("{} needs a time, as a datetime", call));
  return time.get<Time>();
}

void bind_changes(py::class_<Live>& live) {
  live.def("push", &Live::push).def("add", &Live::add).def("reload", &Live::reload);
  live.def("remove", [](Live& self, const std::string& context, py::handle id) {
    return self.outcome_of(
        [&, label = Label{value_of(id)}](Checker& checker) { return checker.remove(context, label); });
  });
  live.def("drop", [](Live& self, const Record& record) {
    return self.outcome_of([&](Checker& checker) { return checker.drop(record); });
  });
  live.def("advance", [](Live& self, py::handle to) {
    return self.outcome_of([time = time_of(to, "advance")](Checker& checker) { return checker.advance(time); });
  });
  live.def("rewind", [](Live& self, py::handle to) {
    return self.outcome_of([time = time_of(to, "rewind")](Checker& checker) { return checker.rewind(time); });
  });
  live.def("drain", [](Live& self) { return self.outcome_of(&Checker::drain); });
  live.def("settle", [](Live& self) { return self.outcome_of(&Checker::settle); });
}

}  // namespace

void bind_live(py::module_& module) {
  const py::class_<Record> record{module, "Record"};
  py::class_<Live> live{module, "Live"};
  live.def(py::init<const py::object&, const py::dict&>()).def("bookmark", &Live::bookmark);
  live.def("take_exit", &Live::take_exit);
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
