#include "adapt/time_budget.hpp"

namespace infuse::adapt {
namespace {

thread_local Pulse* present_pulse = nullptr;

}  // namespace

Pulse::Pulse(const Options& options) : options_(options) {
  if (options.max_time || options.on_progress) present_pulse = this;
}

Pulse::~Pulse() { present_pulse = nullptr; }

void Pulse::beat() {
  constexpr std::chrono::milliseconds between_tellings{100};
  if (present_pulse == nullptr) return;
  Pulse& pulse = *present_pulse;
  const Options& options = pulse.options_;
  const Clock::time_point now = Clock::now();
  if (options.max_time && std::chrono::floor<std::chrono::milliseconds>(now - pulse.start_) >= *options.max_time) {
    throw OutOfTime{pulse.task_};
  }
  if (!options.on_progress || now - pulse.last_told_ < between_tellings) return;
  pulse.last_told_ = now;
  options.on_progress(pulse.task_);
}

void Pulse::begin(std::string_view task) {
  if (present_pulse != nullptr) present_pulse->task_ = task;
  beat();
}

}  // namespace infuse::adapt
