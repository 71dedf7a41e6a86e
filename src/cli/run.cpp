#include "cli/run.hpp"

#include <algorithm>
#include <filesystem>
#include <future>

#include "cli/conveyor.hpp"
#include "cli/interrupt.hpp"

namespace infuse::cli {

Rules runnable_rules(const RulesArguments& arguments) {
  const Rules rules = load_rules(arguments);
  for (const PredicateInfo& predicate : rules.predicates()) {
    if (!predicate.external) continue;
    throw io::InputError(
        arguments.path, 0,
        fmt::format("extern predicate '{}' needs C++; to check from the command line, define it in the rules",
                    predicate.name));
  }
  return rules;
}

Options interruptible(Options options) {
  options.interrupt = abandon_if_overdue;
  return options;
}

void require_no_input(const std::string& path, std::string_view option, const CheckArguments& arguments,
                      const Sources& sources) {
  const auto is_it = [&](const std::string& input) {
    std::error_code absent;
    return std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, path, absent);
  };
  if (is_it(arguments.rules.path) || std::ranges::any_of(sources.files, is_it, &SourceFile::path))
    throw io::InputError(path, 0, fmt::format("{} would overwrite this input", option));
}

bool Run::read() {
  stop_on_interrupt();
  try {
    const bool finished =
        arguments_.live || arguments_.options.threads == 1 ? read_and_check() : read_beside_checking();
    if (finished && arguments_.drain) report(checker_.drain());
    finish();
    return finished;
  } catch (const io::InputError&) {
    finish();
    throw;
  }
}

void Run::finish() { report(cleaner_ ? checker_.settle() : checker_.catch_up()); }

void Run::report(const Outcome& outcome, const Parcel* parcel) {
  parcel ? reporter_.report(outcome, *parcel) : reporter_.report(outcome);
  if (!cleaner_) return;
  for (const Refusal& refusal : outcome.refusals) cleaner_->note_refusal(io::Place::of(refusal.tag), refusal.message);
  cleaner_->flush();
}

bool Run::read_and_check() {
  return Feeder{rules_, sources_, cleaner_ != nullptr, [this](Parcel& parcel) { check(parcel); },
                [this] { return let_time_pass(); }}
      .run();
}

bool Run::read_beside_checking() {
  constexpr std::size_t parcels_in_flight = 2;
  Parcel parcel{Batch{rules_}};
  Conveyor conveyor{parcels_in_flight, parcel};
  std::future<bool> finished = std::async(std::launch::async, [&] {
    const std::unique_ptr<Conveyor<Parcel>, void (*)(Conveyor<Parcel>*)> closer{&conveyor,
                                                                                [](auto* open) { open->close(); }};
    return Feeder{rules_, sources_, cleaner_ != nullptr, [&](Parcel& full) { conveyor.put(full); },
                  [] { return std::nullopt; }}
        .run();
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

void Run::check(Parcel& parcel) {
  // Time that passed while the input was quiet is no jump.
  if (arguments_.live && anchor_ && arguments_.options.max_jump) {
    report(checker_.advance(anchor_->now() - *arguments_.options.max_jump / 2));
  }
  if (cleaner_) {
    for (const Rejected& rejected : parcel.rejected) cleaner_->note_refusal(rejected.place, rejected.fault.what());
    cleaner_->expect(std::exchange(parcel.transcript, {}));
  }
  const std::optional<Time> before = checker_.clock();
  const Outcome outcome = checker_.apply(parcel.batch);
  if (checker_.clock() != before) anchor_ = {Wall::now(), *checker_.clock() + arguments_.options.reorder};
  report(outcome, &parcel);
  if (parcel.essential && !outcome.refusals.empty()) throw std::runtime_error("--load failed, so nothing was checked");
}

/// With --live, the clock runs on at the wall's pace from where the input last moved it. That suits a replay of old
/// data as well as a sensor. Returns how long it is until something next falls due.
std::optional<std::chrono::milliseconds> Run::let_time_pass() {
  if (!arguments_.live || !anchor_) return std::nullopt;
  const Time now = anchor_->now();
  std::optional<Time> due;
  while ((due = checker_.next_due()) && *due <= now) report(checker_.advance(*due));
  return due ? std::optional{std::chrono::ceil<std::chrono::milliseconds>(*due - now)} : std::nullopt;
}

}  // namespace infuse::cli
