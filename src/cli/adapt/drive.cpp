// The command `run`.
#include <fmt/format.h>

#include <sstream>

#include "cli/adapt/machines.hpp"
#include "cli/interrupt.hpp"
#include "cli/run.hpp"

namespace infuse::cli {
namespace {

class Drive final : Subcommand {
 public:
  explicit Drive(const DriveArguments& arguments)
      : arguments_(arguments), setup_(arguments.run, Setup::Purpose::run, arguments.machine.model) {}

  Exit run() {
    try {
      run_.resume();
      machines_.start(run_, [this](const adapt::Runner::Event& event) { write(event); });
      out_.flush();
      const Summary summary = run_.read();
      finish(summary);
      return exit_of(summary.status(faults_ > 0));
    } catch (const Abandoned&) {
      out_.flush();
      throw std::runtime_error("interrupted, so the machine has not had all that was read");
    } catch (const OutputClosed&) {
      return run_.exit_after_closed_output(faults_ > 0);
    } catch (const std::exception&) {
      if (machines_.driver() != nullptr) machines_.driver()->advance(std::nullopt);
      out_.flush();  // what the machine did before the failure
      throw;
    }
  }

 private:
  void on_refusal(const Refusal& refusal) override {
    if (arguments_.format == "json")
      io::EventWriter{io::OutputFormat::json, *setup_.sources.names}.append(refusal, out_.pending);
  }

  bool after_checking(std::optional<Time> idle_time) override {
    // Draining moves the machines no further than it must, since they may be saved.
    const bool drains = run_.job().has_ended() && setup_.arguments.drain && !run_.job().was_stopped();
    const bool has_changed = machines_.after_checking(idle_time);
    return (drains && machines_.after_checking(Time::max())) || has_changed;
  }

  void add_to(Bookmark& bookmark) override { machines_.add_to(bookmark); }

  void reload(const std::function<void()>& reload_rules) override {
    machines_.reload(reload_rules);
    out_.flush();
  }

  void write(const adapt::Runner::Event& event) {
    firings_ += event.kind == adapt::Runner::Event::Kind::fired ? 1 : 0;
    faults_ += event.is_fault() ? 1 : 0;
    out_.pending += arguments_.format == "json" ? event.json() : (std::ostringstream{} << event).str();
    out_.pending += '\n';
    out_.flush_if_large();
  }

  void finish(const Summary& summary) {
    if (const std::optional<Time> due = machines_.driver()->next_due(); due && run_.job().has_ended()) {
      messages_.console().say(fmt::format(
          "note: a rule is still held back at the end, until {}; --drain lets that time pass", to_string(*due)));
    }
    if (arguments_.format != "json") out_.pending += totals(summary);
    out_.flush();
    if (setup_.arguments.stats) messages_.tell(run_.job().checker().stats());
  }

  [[nodiscard]] std::string totals(const Summary& summary) {
    const Stats& stats = summary.stats;
    const auto unless_none = [](std::uint64_t count, std::string_view what) {
      return count > 0 ? fmt::format(", {} {}", count, what) : "";
    };
    const std::string faults = faults_ > 0 ? ", " + counted(faults_, "fault") : "";
    const adapt::Driver& driver = *machines_.driver();
    const std::string ending = arguments_.machine.per.empty() ? "; it ends in " + driver.runner().state()
                                                              : ", " + counted(driver.keys().size(), "machine");
    return fmt::format("\n{}{}{}{}{}, {}{}{}\n", run_.job().was_stopped() ? "Interrupted after " : "",
                       counted(stats.records, "record"), stats.refused > 0 ? ", " + summary.refusals() : "",
                       unless_none(stats.dropped, "dropped"), unless_none(stats.withdrawn, "withdrawn too late"),
                       counted(firings_, "firing"), faults, ending);
  }

  const DriveArguments& arguments_;
  Setup setup_;
  Messages messages_{setup_};
  ResultBuffer out_{messages_.console(), setup_.saves_before_writing()};
  Run run_{setup_, *this, messages_, out_};
  Machines machines_{arguments_.machine, setup_, messages_.console()};
  std::uint64_t firings_ = 0;
  std::uint64_t faults_ = 0;
};

}  // namespace

Exit drive(const DriveArguments& arguments) { return Drive{arguments}.run(); }

}  // namespace infuse::cli
