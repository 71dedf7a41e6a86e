// Suggests rules on one thread, while another shows the progress and may cancel it.
#include "native/suggestion.hpp"

#include <pybind11/stl.h>

#include <atomic>

#include "native/gil.hpp"
#include "native/text_file.hpp"
#include "suggest/suggest.hpp"

namespace infuse::python {
namespace {

namespace py = pybind11;

class Suggestion {
 public:
  Suggestion(const py::dict& settings, const std::optional<std::string>& time,
             const std::optional<std::vector<std::string>>& per, const std::string& time_format,
             const std::string& time_zone)
      : request_{{data_file(settings)}, time, per} {
    request_.files.front().reading.time_format = time_format;
    request_.files.front().reading.time_zone = time_zone;
    request_.on_progress = [this](std::uint64_t rows, double /*share*/) {
      if (is_cancelled_) throw std::runtime_error("it was cancelled");
      records_ = rows;
    };
  }

  [[nodiscard]] std::string rules() const { return suggest::rules_for(request_); }
  [[nodiscard]] std::uint64_t records() const { return records_; }
  void cancel() { is_cancelled_ = true; }

 private:
  suggest::Request request_;
  std::atomic<std::uint64_t> records_ = 0;
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace

void bind_suggestion(py::module_& module) {
  py::class_<Suggestion>{module, "Suggestion"}
      .def(py::init<const py::dict&, const std::optional<std::string>&, const std::optional<std::vector<std::string>>&,
                    const std::string&, const std::string&>())
      .def("rules", &Suggestion::rules, py::call_guard<WithoutGil>{})
      .def("records", &Suggestion::records)
      .def("cancel", &Suggestion::cancel);
}

}  // namespace infuse::python
