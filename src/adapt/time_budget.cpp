#include "adapt/time_budget.hpp"

namespace infuse::adapt {
namespace {

thread_local TimeBudget* present_budget = nullptr;

}  // namespace

TimeBudget::TimeBudget(const Options& options) : options_(options) {
  if (options.max_time || options.on_progress) present_budget = this;
}

TimeBudget::~TimeBudget() { present_budget = nullptr; }

void TimeBudget::check() {
  constexpr std::chrono::milliseconds between_tellings{100};
  if (present_budget == nullptr) return;
  TimeBudget& budget = *present_budget;
  const Options& options = budget.options_;
  const Clock::time_point now = Clock::now();
  if (options.max_time && std::chrono::floor<std::chrono::milliseconds>(now - budget.start_) >= *options.max_time) {
    throw OutOfTime{budget.task_};
  }
  if (!options.on_progress || now - budget.last_told_ < between_tellings) return;
  budget.last_told_ = now;
  options.on_progress(budget.task_);
}

void TimeBudget::begin(std::string_view task) {
  if (present_budget != nullptr) present_budget->task_ = task;
  check();
}

}  // namespace infuse::adapt
