// The command `clean`.
#include <algorithm>
#include <infuse/detail/insight.hpp>

#include "cli/interrupt.hpp"
#include "cli/run.hpp"

namespace infuse::cli {
namespace {

/// What the clean rows do not show.
class Tally {
 public:
  void note(const Verdict& verdict) {
    if (verdict.kind != Verdict::Kind::withdrawn) return;
    const std::span<const Value> values = verdict.record.values();
    const auto time = std::ranges::find(values, Type::time, &Value::type);
    Withdrawals& own = withdrawals_[verdict.record.info().name];
    ++own.count;
    if (time != values.end() && verdict.time)
      own.hold = std::max(own.hold, std::optional(*verdict.time - time->get<Time>()));
  }

  void tell(const Stats& stats, const Rules& rules, Console& console) const {
    for (const auto& [type, own] : withdrawals_) {
      console.say(detail::printable(fmt::format(
          "note: {} withdrawn after passing, and so written all the same{}", counted(own.count, type + " row"),
          own.hold ? fmt::format("; 'hold {} {}' would have kept {} back", type, to_string(*own.hold),
                                 own.count == 1 ? "it" : "them")
                   : "")));
    }
    std::string causes;
    for (const ConstraintStats& own : stats.constraints) {
      const std::string name = detail::printable(own.name);
      if (own.dropped > 0) causes += fmt::format("\n  {}: {}", name, own.dropped);
      if (own.raised > 0 && !detail::drops_records(rules, own.name)) {
        console.say(fmt::format("note: {} had {}, but no 'resolve' drops its records, so their rows are written", name,
                                counted(own.raised, "violation")));
      }
    }
    const auto unless_none = [](std::uint64_t count, std::string_view what) {
      return count > 0 ? fmt::format(", {} {}", count, what) : "";
    };
    console.say(fmt::format("{}, {} dropped{}{}{}", counted(stats.records, "record"), stats.dropped,
                            unless_none(stats.withdrawn, "withdrawn"), unless_none(stats.refused, "refused"), causes));
  }

 private:
  struct Withdrawals {
    std::uint64_t count = 0;
    std::optional<Duration> hold;
  };

  std::map<std::string, Withdrawals> withdrawals_;  // by record type
};

}  // namespace

Exit clean(const CleanArguments& arguments) {
  const Wall::time_point start = Wall::now();
  Setup setup{arguments.run, Setup::Purpose::clean};
  Checker& checker = setup.checker;
  if (arguments.rejects) setup.require_no_input(*arguments.rejects, "--rejects");
  Cleaner cleaner{setup.sources.names(), arguments.rejects, setup.earlier ? &*setup.earlier->backlog : nullptr};
  Tally tally;
  checker.deliver_to({.on_event = [](const Event&) {},
                      .on_alarm = [](const AlarmEvent&) {},
                      .on_verdict = [&](const Verdict& verdict) { cleaner.note(verdict), tally.note(verdict); }});
  Reporter reporter{setup};
  try {
    const bool finished = Run{setup, reporter, &cleaner}.read();
    const Stats stats = checker.stats();
    reporter.note_troubles(stats);
    tally.tell(reporter.of_this_run(stats), checker.rules(), reporter.console());
    if (arguments.run.stats) reporter.print_stats(stats, Wall::now() - start);
    if (!finished && setup.sources.total_bytes) throw Abandoned{};
  } catch (const Abandoned&) {
    throw std::runtime_error("interrupted, so the clean rows are not complete");
  } catch (const OutputClosed&) {
    if (arguments.rejects)
      throw std::runtime_error("the output was closed before the end, so the rejects are not complete");
  }
  const Stats stats = reporter.of_this_run(checker.stats());
  return reporter.exit(stats.dropped + stats.withdrawn > 0);
}

}  // namespace infuse::cli
