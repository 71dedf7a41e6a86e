#include <future>

#include <infuse/infuse.hpp>

#include "cli/conveyor.hpp"
#include "cli/interrupt.hpp"
#include "cli/reporter.hpp"

namespace infuse::cli {
namespace {

using Wall = std::chrono::steady_clock;

constexpr std::size_t parcels_in_flight = 2;

Options interruptible(Options options) {
  options.interrupt = abandon_if_overdue;
  return options;
}

class Run {
 public:
  Run(const CheckArguments& arguments, const Rules& rules)
      : arguments_(arguments),
        rules_(rules),
        checker_(rules, interruptible(arguments.options)),
        sources_(arguments, rules),
        reporter_(arguments.format, sources_, rules) {
    checker_.deliver_to({.on_event = [this](const Event& event) { reporter_.report(event); }});
  }

  Exit run(Wall::time_point start) {
    stop_on_interrupt();
    try {
      return check_all(start);
    } catch (const OutputClosed&) {
      return reporter_.exit();
    }
  }

 private:
  Exit check_all(Wall::time_point start) {
    try {
      const bool finished = read();
      if (finished && arguments_.drain) reporter_.report(checker_.drain());
      reporter_.finish(checker_.stats(), !finished);
      if (arguments_.stats) reporter_.print_stats(checker_.stats(), Wall::now() - start);
      // An interrupt is how a stream ends, but it leaves a file unchecked.
      return !finished && sources_.total_bytes ? Exit::error : reporter_.exit();
    } catch (const Abandoned&) {
      reporter_.abandon();
      return Exit::error;
    } catch (const std::exception&) {
      reporter_.flush();  // what was found before the failure
      throw;
    }
  }

  /// False if it was interrupted. What was read is checked, even if the rest cannot be.
  bool read() {
    try {
      const bool finished =
          arguments_.live || arguments_.options.threads == 1 ? read_and_check() : read_beside_checking();
      reporter_.report(checker_.catch_up());
      return finished;
    } catch (const io::InputError&) {
      reporter_.report(checker_.catch_up());
      throw;
    }
  }

  bool read_and_check() {
    return Feeder{rules_, sources_, [this](Parcel& parcel) { check(parcel); }, [this] { return let_time_pass(); }}
        .run();
  }

  bool read_beside_checking() {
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

  void check(const Parcel& parcel) {
    // Time that passed while the input was quiet is no jump.
    if (arguments_.live && anchor_ && arguments_.options.max_jump) {
      reporter_.report(checker_.advance(anchor_->now() - *arguments_.options.max_jump / 2));
    }
    const std::optional<Time> before = checker_.clock();
    const Outcome outcome = checker_.apply(parcel.batch);
    if (checker_.clock() != before) anchor_ = {Wall::now(), *checker_.clock() + arguments_.options.reorder};
    reporter_.report(outcome, parcel);
    if (parcel.essential && !outcome.refusals.empty())
      throw std::runtime_error("--load failed, so nothing was checked");
  }

  /// With --live, the clock runs on at the wall's pace from where the input last moved it. That suits a replay of old
  /// data as well as a sensor. Returns how long it is until something next falls due.
  std::optional<std::chrono::milliseconds> let_time_pass() {
    if (!arguments_.live || !anchor_) return std::nullopt;
    const Time now = anchor_->now();
    std::optional<Time> due;
    while ((due = checker_.next_due()) && *due <= now) reporter_.report(checker_.advance(*due));
    return due ? std::optional{std::chrono::ceil<std::chrono::milliseconds>(*due - now)} : std::nullopt;
  }

  struct Anchor {
    Wall::time_point wall;
    Time time;

    [[nodiscard]] Time now() const { return time + std::chrono::floor<Duration>(Wall::now() - wall); }
  };

  const CheckArguments& arguments_;
  Rules rules_;
  Checker checker_;
  Sources sources_;
  Reporter reporter_;
  std::optional<Anchor> anchor_;
};

}  // namespace

Exit check(const CheckArguments& arguments) {
  const Wall::time_point start = Wall::now();
  const Rules rules = load_rules(arguments.rules);
  for (const PredicateInfo& predicate : rules.predicates()) {
    if (!predicate.external) continue;
    throw io::InputError(
        arguments.rules.path, 0,
        fmt::format("extern predicate '{}' needs C++; to check from the command line, define it in the rules",
                    predicate.name));
  }
  return Run{arguments, rules}.run(start);
}

}  // namespace infuse::cli
