#include "cli/run.hpp"

#include <algorithm>
#include <future>

#include <infuse/detail/insight.hpp>

#include "cli/conveyor.hpp"
#include "cli/interrupt.hpp"

namespace infuse::cli {

using namespace std::chrono_literals;

Run::Run(Setup& setup, Reporter& reporter, Cleaner* cleaner)
    : setup_(setup),
      arguments_(setup.arguments),
      checker_(setup.checker),
      reporter_(reporter),
      cleaner_(cleaner),
      bookmark_(setup.earlier.value_or(Bookmark{})) {
  if (!setup.earlier) return;
  const Edition saved{checker_.rules(), bookmark_.shown_alarms};
  saved_records_ = bookmark_.pushed;
  std::string note = "note: going on after " + counted(static_cast<std::uint64_t>(saved_records_), "record");
  const Options& options = arguments_.options;
  if (checker_.clock()) note += ", at " + to_string(*checker_.clock());
  if (options.reorder > 0s) note += ", with --reorder " + to_string(options.reorder);
  if (options.max_jump) note += ", with --max-jump " + to_string(*options.max_jump);
  reporter_.console().say(io::located(*arguments_.state, 0, note));
  reporter_.resume(checker_.stats(), bookmark_.rejected);
  if (detail::are_alike(saved.rules, setup.edition.rules)) {
    reporter_.narrow_to(setup.edition, checker_);
    return;
  }
  reporter_.widen_to(saved);
  try {
    reload(setup.edition);
  } catch (const UsageError& error) {
    throw io::InputError(*arguments_.state, 0, error.what());
  }
}

bool Run::read() {
  stop_on_interrupt();
  next_save_ = Wall::now() + std::min<Duration>(arguments_.save_every, std::chrono::years{1});
  if (arguments_.is_live()) pace_.emplace(checker_, arguments_.clock == "wall");
  try {
    const bool on_one_thread = arguments_.is_live() || arguments_.state || arguments_.options.threads == 1;
    const bool finished = on_one_thread ? read_and_check() : read_beside_checking();
    if (setup_.sources.clock_field && !checker_.clock() && detail::waiting(checker_) > 0)
      throw std::runtime_error(detail::printable(
          fmt::format("--clock: no record had a value for '{}', so no time passed", *arguments_.clock)));
    if (!finished && setup_.sources.sorts)
      throw std::runtime_error("interrupted, so the sorted input was not all checked");
    if (finished && arguments_.drain) report(checker_.drain());
    if (!arguments_.state || (finished && (arguments_.finish || arguments_.drain))) finish();
    if (arguments_.state) save();
    if (arguments_.state && !has_ended_)
      reporter_.note_kept(*arguments_.state, detail::waiting(checker_) + checker_.stats().held);
    return finished;
  } catch (const ReadError&) {
    // A file can be mended and given again, and a stream cannot.
    !arguments_.state ? finish() : setup_.sources.total_bytes ? void() : save();
    tell_what_is_saved();
    throw;
  } catch (const OutputClosed&) {
    tell_what_is_saved();
    throw;
  }
}

void Run::tell_what_is_saved() {
  if (!arguments_.state) return;
  reporter_.console().say(io::located(*arguments_.state, 0,
                                      fmt::format("note: the run ended early, and this covers {} of all runs",
                                                  counted(static_cast<std::uint64_t>(saved_records_), "record"))));
}

void Run::finish() {
  report(cleaner_ ? checker_.settle() : checker_.catch_up());
  has_ended_ = true;
}

void Run::report(const Outcome& outcome, const Parcel* parcel) {
  parcel ? reporter_.report(outcome, *parcel) : reporter_.report(outcome);
  if (follower) follower(std::nullopt);
  if (!cleaner_) return;
  for (const Refusal& refusal : outcome.refusals) cleaner_->note_refusal(io::Place::of(refusal.tag), refusal.message);
  cleaner_->flush();
}

Feeder::Start Run::start() const {
  Feeder::Start start{bookmark_.pushed, cleaner_ != nullptr,
                      bookmark_.backlog ? bookmark_.backlog->form : std::nullopt};
  for (const SourceFile& file : setup_.sources.files) {
    if (file.loads && setup_.earlier) start.loaded[file.loads] = detail::members_of(checker_, *file.loads);
  }
  return start;
}

bool Run::read_and_check() {
  Feeder feeder{setup_.edition.rules, setup_.sources, start(), [this](Parcel& parcel) { check(parcel), attend(); },
                [this] { return while_quiet(); }};
  feeder_ = &feeder;
  return feeder.run();
}

bool Run::read_beside_checking() {
  constexpr std::size_t parcels_in_flight = 2;
  Parcel parcel{Batch{setup_.edition.rules}};
  Conveyor conveyor{parcels_in_flight, parcel};
  std::future<bool> finished = std::async(std::launch::async, [&, from = start()] {
    const std::unique_ptr<Conveyor<Parcel>, void (*)(Conveyor<Parcel>*)> closer{&conveyor,
                                                                                [](auto* open) { open->close(); }};
    return Feeder{setup_.edition.rules, setup_.sources, from, [&](Parcel& full) { conveyor.put(full); },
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
  if (parcel.load) return load(parcel);
  bookmark_.pushed = parcel.pushed;
  if (arguments_.clock == "wall") report(checker_.advance(detail::system_time()));
  if (cleaner_) {
    for (const Rejected& rejected : parcel.rejected) cleaner_->note_refusal(rejected.place, rejected.fault.what());
    cleaner_->expect(std::exchange(parcel.transcript, {}));
  }
  report(pace_ ? pace_->apply(parcel.batch) : checker_.apply(parcel.batch), &parcel);
  if (pace_) warn_if_blind();
}

/// While the files are as they were, so is what the data has since done to their contexts.
void Run::load(const Parcel& parcel) {
  if (std::exchange(bookmark_.loaded, *parcel.load) == parcel.load) return;
  const Outcome outcome = checker_.apply(parcel.batch);
  report(outcome, &parcel);
  if (!outcome.refusals.empty()) throw std::runtime_error("--load failed, so nothing was checked");
}

void Run::warn_if_blind() {
  const bool has_missed = std::exchange(misses_, detail::misses(checker_).records) < misses_;
  if ((!has_missed && pace_->lag() == 0s) || Wall::now() < next_warning_) return;
  next_warning_ = Wall::now() + 1min;
  reporter_.console().say(
      pace_->lag() > 0s
          ? fmt::format("note: the input is {} behind the clock, which ran on while it was quiet; until it "
                        "catches up, records come too late to be compared with some others",
                        to_string(std::chrono::ceil<std::chrono::milliseconds>(pace_->lag())))
          : "note: records are coming too late for a context, so the rules over it do not check them; --reorder waits "
            "for them");
}

std::optional<std::chrono::milliseconds> Run::while_quiet() {
  if (!pace_ && !arguments_.state) return std::nullopt;
  attend();
  constexpr Duration between_looks = 100ms;  // at the signals and the system's time
  const std::optional<Duration> wait =
      pace_ ? pace_->let_time_pass([this](const Outcome& outcome) { report(outcome); }) : std::nullopt;
  if (follower && pace_ && pace_->now()) follower(*pace_->now() - arguments_.options.reorder);
  return std::chrono::ceil<std::chrono::milliseconds>(std::min(wait.value_or(between_looks), between_looks));
}

/// All that was read has been checked and written.
void Run::attend() {
  if (!feeder_->can_pause()) return;
  if (take_hangup()) read_rules_again();
  if (!arguments_.state || Wall::now() < next_save_) return;
  try {
    save();
  } catch (const SnapshotError& error) {
    reporter_.console().say(fmt::format("{}; the run goes on, and will try again", error.what()));
  }
  next_save_ = Wall::now() + std::min<Duration>(arguments_.save_every, std::chrono::years{1});
}

void Run::reload(const Edition& edition) {
  reporter_.widen_to(edition);
  const Rules before = checker_.rules();
  const Outcome outcome = checker_.reload(edition.rules);
  setup_.edition = edition;
  const auto starts_empty = [&](const ContextInfo& context) {
    const auto old = std::ranges::find(before.contexts(), context.name, &ContextInfo::name);
    return context.managed && (old == before.contexts().end() || !old->managed);
  };
  if (std::ranges::any_of(edition.rules.contexts(), starts_empty)) bookmark_.loaded = 0;
  report(outcome);
  reporter_.narrow_to(edition, checker_);
  reporter_.console().say(io::located(arguments_.rules.path, 0, "note: these rules have been reloaded"));
  for (const std::string& context : outcome.partial_contexts)
    reporter_.console().say(detail::printable(
        fmt::format("note: {} is new or changed, so it starts with only the records that were still live", context)));
}

void Run::read_rules_again() {
  const Edition old = setup_.edition;
  std::optional<Edition> tried;  // which the readers point into until they have the old rules again
  const auto read_by = [this](const Rules& rules) {
    setup_.sources.check_against(arguments_, rules);
    feeder_->rebind(rules);
  };
  try {
    if (!arguments_.can_reload) throw UsageError("a run with --report, or of 'infuse why', keeps to one set of rules");
    const Edition& edition = tried.emplace(load_edition(arguments_));
    if (detail::are_alike(edition.rules, old.rules))
      return reporter_.console().say(io::located(arguments_.rules.path, 0, "note: these rules have not changed"));
    for (const std::string& warning : warnings(edition.rules)) reporter_.console().say("warning: " + warning);
    read_by(edition.rules);
    reload(edition);
  } catch (const std::exception& error) {
    if (!detail::are_alike(setup_.edition.rules, old.rules)) throw;  // it was the writing that failed
    read_by(old.rules);
    reporter_.narrow_to(old, checker_);
    reporter_.console().say(fmt::format("{}\nnote: the rules were not reloaded, and the old ones go on", error.what()));
  }
}

void Run::save() {
  sync_results();
  bookmark_.rejected = reporter_.rejected();
  bookmark_.files = setup_.sources.names();
  bookmark_.clock = arguments_.clock.value_or("");
  bookmark_.shown_alarms = setup_.edition.shown_alarms;
  if (cleaner_) bookmark_.backlog = cleaner_->sync();
  setup_.state_file->save(checker_, encode(bookmark_));
  saved_records_ = bookmark_.pushed;
}

}  // namespace infuse::cli
