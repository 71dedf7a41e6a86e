// The command `run`.
#include <fmt/format.h>

#include <sstream>

#include <infuse/adapt/driver.hpp>

#include "cli/adapt/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/run.hpp"

namespace infuse::cli {
namespace {

std::vector<adapt::Finding> hazards_of(const adapt::Machine& machine) {
  using enum adapt::Kind;
  adapt::Options options{.method = adapt::Method::running, .hazards = true, .max_time = default_max_time};
  for (const adapt::Kind kind : {nondeterminism, dead_rule, unreachable_state, cycle, assumption_violation,
                                 invariant_violation, always_violation, unrecoverable}) {
    options.ignore.push_back({kind});
  }
  return verify_in_view(machine, options).findings;
}

adapt::Runner runner_for(const DriveArguments& arguments) {
  const auto machine = adapt::Machine::load(arguments.model);
  return adapt::Runner{machine, arguments.hazards ? hazards_of(machine) : std::vector<adapt::Finding>{}};
}

CheckArguments with_verdicts(CheckArguments arguments) {
  arguments.options.all_verdicts = true;
  arguments.can_reload = false;
  return arguments;
}

class Drive {
 public:
  explicit Drive(const DriveArguments& arguments)
      : is_json_(arguments.format == "json"),
        setup_(with_verdicts(arguments.run), Setup::Purpose::check),
        driver_(setup_.checker, runner_for(arguments), [this](const adapt::Runner::Event& event) { write(event); },
                {.on_event = [](const Event&) {}}) {}

  Exit run(Wall::time_point start) {
    try {
      const bool finished = read();
      const Stats stats = setup_.checker.stats();
      reporter_.note_troubles(stats);
      note_leftovers(stats);
      sum_up(reporter_.of_this_run(stats), finished);
      if (setup_.arguments.stats) reporter_.print_stats(stats, Wall::now() - start);
      if (!finished && !is_stream()) return Exit::error;  // an interrupt is how a stream ends
    } catch (const Abandoned&) {
      flush();
      throw std::runtime_error("interrupted, so the machine has not had all that was read");
    } catch (const OutputClosed&) {
      return exit();
    } catch (const std::exception&) {
      driver_.advance(std::nullopt);
      flush();  // what the machine did before the failure
      throw;
    }
    return exit();
  }

 private:
  [[nodiscard]] bool is_stream() const { return !setup_.sources.total_bytes; }

  [[nodiscard]] Exit exit() const { return reporter_.exit(faults_ > 0); }

  bool read() {
    Run run{setup_, reporter_};
    run.follower = [this](std::optional<Time> now) {
      const std::optional<Time> due = driver_.runner().next_due();
      driver_.advance(due && due < now ? *due + Duration{1} : setup_.checker.clock());
      flush();
    };
    const bool finished = run.read();
    if (finished && setup_.arguments.drain && driver_.runner().next_due()) driver_.advance(Time::max());
    flush();
    return finished;
  }

  void write(const adapt::Runner::Event& event) {
    constexpr std::streamoff flush_bytes = 64 << 10;
    firings_ += event.kind == adapt::Runner::Event::Kind::fired ? 1 : 0;
    faults_ += event.is_fault() ? 1 : 0;
    (is_json_ ? pending_ << event.json() : pending_ << event) << '\n';
    if (pending_.tellp() >= flush_bytes) flush();
  }

  void flush() {
    if (pending_.view().empty()) return;
    reporter_.console().clear_progress();
    if (!write_results(pending_.view())) throw OutputClosed{};
    pending_.str({});
  }

  void note_leftovers(const Stats& stats) {
    if (stats.held > 0) {
      reporter_.console().say(
          fmt::format("note: {} still held at the end, and unknown to the machine; --drain lets that time pass",
                      counted(stats.held, "record")));
    }
    if (const std::optional<Time> due = driver_.runner().next_due()) {
      reporter_.console().say(fmt::format(
          "note: a rule is still held back at the end, until {}; --drain lets that time pass", to_string(*due)));
    }
  }

  void sum_up(const Stats& stats, bool finished) {
    if (is_json_) return;
    const auto unless_none = [](std::uint64_t count, std::string_view what) {
      return count > 0 ? fmt::format(", {} {}", count, what) : "";
    };
    const std::string faults = faults_ > 0 ? ", " + counted(faults_, "fault") : "";
    pending_ << fmt::format("{}{}{}{}{}{}, {}{}; it ends in {}\n", firings_ + faults_ > 0 ? "\n" : "",
                            finished ? "" : "Interrupted after ", counted(stats.records, "record"),
                            unless_none(stats.refused, "refused"), unless_none(stats.dropped, "dropped"),
                            unless_none(stats.withdrawn, "withdrawn too late"), counted(firings_, "firing"), faults,
                            driver_.runner().state());
    flush();
  }

  bool is_json_;
  std::ostringstream pending_;
  std::uint64_t firings_ = 0;
  std::uint64_t faults_ = 0;
  Setup setup_;
  Reporter reporter_{setup_};
  adapt::Driver driver_;
};

}  // namespace

Exit drive(const DriveArguments& arguments) try {
  const Wall::time_point start = Wall::now();
  return Drive{arguments}.run(start);
} catch (const OutputClosed&) {  // as the machine first settled
  return Exit::nothing_found;
}

}  // namespace infuse::cli
