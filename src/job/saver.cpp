#include "job/saver.hpp"

#include <fmt/format.h>

#include "runtime/core.hpp"

namespace infuse::job {
namespace {

std::uint64_t pushed_into(const Checker& checker) {
  return runtime::Call { detail::Access::core(checker) } -> pushed();
}

}  // namespace

Saver::Saver(const Checker& checker, const JobSink& sink, const JobOptions& options)
    : checker_(checker), sink_(sink), options_(options), pushed_at_last_save_(pushed_into(checker)) {
  schedule();
}

void Saver::save() {
  if (!options_.state) throw UsageError("this job has no state to save to");
  if (sink_.flush) sink_.flush();
  write_state();
  options_.state->mark_delivered();
}

void Saver::save_if_due() {
  if (options_.state && options_.steady_time() >= next_save_) attempt([this] { save(); });
}

bool Saver::save_before_writing() {
  return attempt([this] { write_state(); });
}

void Saver::write_state() {
  try {
    options_.state->save(checker_, sink_.bookmark ? sink_.bookmark() : "");
  } catch (const SnapshotError&) {
    if (sink_.after_saving) sink_.after_saving(false);
    throw;
  }
  if (sink_.after_saving) sink_.after_saving(true);
  pushed_at_last_save_ = pushed_into(checker_);
  schedule();
}

void Saver::schedule() {
  next_save_ = options_.steady_time() + std::min<Duration>(options_.save_every, std::chrono::years{1});
}

bool Saver::attempt(const std::function<void()>& saving) {
  try {
    saving();
    return true;
  } catch (const SnapshotError& error) {
    schedule();
    if (sink_.on_note && options_.steady_time() >= next_warning_) {
      next_warning_ = options_.steady_time() + between_warnings;
      sink_.on_note(fmt::format("{}; the run goes on, and will try again", error.what()));
    }
    return false;
  }
}

}  // namespace infuse::job
