#include "cli/run.hpp"

#include <future>

#include "cli/conveyor.hpp"
#include "cli/interrupt.hpp"

namespace infuse::cli {

bool Run::read() {
  stop_on_interrupt();
  try {
    const bool finished =
        arguments_.live || arguments_.options.threads == 1 ? read_and_check() : read_beside_checking();
    reporter_.report(checker_.catch_up());
    if (finished && arguments_.drain) reporter_.report(checker_.drain());
    return finished;
  } catch (const io::InputError&) {
    reporter_.report(checker_.catch_up());
    throw;
  }
}

bool Run::read_and_check() {
  return Feeder{rules_, sources_, [this](Parcel& parcel) { check(parcel); }, [this] { return let_time_pass(); }}.run();
}

bool Run::read_beside_checking() {
  constexpr std::size_t parcels_in_flight = 2;
  Parcel parcel{Batch{rules_}};
  Conveyor conveyor{parcels_in_flight, parcel};
  std::future<bool> finished = std::async(std::launch::async, [&] {
    const std::unique_ptr<Conveyor<Parcel>, void (*)(Conveyor<Parcel>*)> closer{&conveyor,
                                                                                [](auto* open) { open->close(); }};
    return Feeder{rules_, sources_, [&](Parcel& full) { conveyor.put(full); }, [] { return std::nullopt; }}.run();
  });
  try {
    while (conveyor.take(parcel)) check(parcel);
  } catch (...) {
    stop_reading();
    conveyor.close();
    throw;
  }
  return finished.get();
}

void Run::check(const Parcel& parcel) {
  // Time that passed while the input was quiet is no jump.
  if (arguments_.live && anchor_ && arguments_.options.max_jump) {
    reporter_.report(checker_.advance(anchor_->now() - *arguments_.options.max_jump / 2));
  }
  const std::optional<Time> before = checker_.clock();
  const Outcome outcome = checker_.apply(parcel.batch);
  if (checker_.clock() != before) anchor_ = {Wall::now(), *checker_.clock() + arguments_.options.reorder};
  reporter_.report(outcome, parcel);
  if (parcel.essential && !outcome.refusals.empty()) throw std::runtime_error("--load failed, so nothing was checked");
}

/// With --live, the clock runs on at the wall's pace from where the input last moved it. That suits a replay of old
/// data as well as a sensor. Returns how long it is until something next falls due.
std::optional<std::chrono::milliseconds> Run::let_time_pass() {
  if (!arguments_.live || !anchor_) return std::nullopt;
  const Time now = anchor_->now();
  std::optional<Time> due;
  while ((due = checker_.next_due()) && *due <= now) reporter_.report(checker_.advance(*due));
  return due ? std::optional{std::chrono::ceil<std::chrono::milliseconds>(*due - now)} : std::nullopt;
}

}  // namespace infuse::cli
