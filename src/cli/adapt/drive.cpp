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
  adapt::Options options{.hazards = true, .max_time = default_max_time};
  for (const adapt::Kind kind : {nondeterminism, dead_rule, unreachable_state, cycle, assumption_violation,
                                 invariant_violation, always_violation, unrecoverable}) {
    options.ignore.push_back({kind});
  }
  return verify_in_view(machine, options).findings;
}

class Drive final : Subcommand {
 public:
  explicit Drive(const DriveArguments& arguments)
      : arguments_(arguments), setup_(arguments.run, Setup::Purpose::run, arguments.model) {}

  Exit run() {
    try {
      model_text_ = syntax::read_source(arguments_.model);
      saved_runner_ = setup_.earlier ? setup_.earlier->runner : std::nullopt;
      const adapt::Runner runner = runner_from(saved_runner_, model_text_);
      run_.resume();
      driver_.emplace(
          run_.job(), runner, [this](const adapt::Runner::Event& event) { write(event); }, run_.results());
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
      if (driver_) driver_->advance(std::nullopt);
      out_.flush();  // what the machine did before the failure
      throw;
    }
  }

 private:
  [[nodiscard]] adapt::Runner runner_from(const std::optional<std::string>& saved, const std::string& text) const {
    const auto machine = adapt::Machine::parse(text, arguments_.model);
    const std::vector<adapt::Finding> hazards =
        arguments_.hazards ? hazards_of(machine) : std::vector<adapt::Finding>{};
    if (!saved) return adapt::Runner{machine, hazards};
    try {
      return adapt::Runner::restore(machine, *saved, hazards);
    } catch (const SnapshotError& error) {
      throw io::InputError(arguments_.model, 0, error.what());
    }
  }

  void on_refusal(const Refusal& refusal) override {
    if (arguments_.format == "json")
      io::EventWriter{io::OutputFormat::json, *setup_.sources.names}.append(refusal, out_.pending);
  }

  /// A firing is made durable before it is written, so that a restart does not undo it.
  bool after_checking(std::optional<Time> idle_time) override {
    if (!driver_) return false;
    const std::optional<Time> due = driver_->runner().next_due();
    driver_->advance(due && due < idle_time ? *due + Duration{1} : run_.job().checker().clock());
    if (run_.job().has_ended() && setup_.arguments.drain && !run_.job().was_stopped()) release_held_rules();
    return std::exchange(has_fired_, false);
  }

  /// The clock goes no further than it must, since it may be saved.
  void release_held_rules() {
    while (const std::optional<Time> due = driver_->runner().next_due()) driver_->advance(*due + Duration{1});
  }

  void add_to(Bookmark& bookmark) override { bookmark.runner = driver_ ? driver_->runner().save() : saved_runner_; }

  void reload(const std::function<void()>& reload_rules) override {
    const std::string text = syntax::read_source(arguments_.model);
    if (text == model_text_) return Subcommand::reload(reload_rules);
    driver_->replace_runner(runner_from(driver_->runner().save(), text), reload_rules);
    model_text_ = text;
    messages_.console().say(io::located(arguments_.model, 0, "note: this machine has been reloaded"));
    driver_->advance(run_.job().checker().clock());
    out_.flush();
  }

  void write(const adapt::Runner::Event& event) {
    const bool is_firing = event.kind == adapt::Runner::Event::Kind::fired;
    has_fired_ |= is_firing;
    firings_ += is_firing ? 1 : 0;
    faults_ += event.is_fault() ? 1 : 0;
    out_.pending += arguments_.format == "json" ? event.json() : (std::ostringstream{} << event).str();
    out_.pending += '\n';
    out_.flush_if_large();
  }

  void finish(const Summary& summary) {
    if (const std::optional<Time> due = driver_->runner().next_due(); due && run_.job().has_ended()) {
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
    return fmt::format("\n{}{}{}{}{}, {}{}; it ends in {}\n", run_.job().was_stopped() ? "Interrupted after " : "",
                       counted(stats.records, "record"), stats.refused > 0 ? ", " + summary.refusals() : "",
                       unless_none(stats.dropped, "dropped"), unless_none(stats.withdrawn, "withdrawn too late"),
                       counted(firings_, "firing"), faults, driver_->runner().state());
  }

  const DriveArguments& arguments_;
  Setup setup_;
  std::string model_text_;
  std::optional<std::string> saved_runner_;  // It goes into a save that comes before there is a driver.
  Messages messages_{setup_};
  ResultBuffer out_{messages_.console(), setup_.saves_before_writing()};
  Run run_{setup_, *this, messages_, out_};
  std::optional<adapt::Driver> driver_;
  std::uint64_t firings_ = 0;
  std::uint64_t faults_ = 0;
  bool has_fired_ = false;
};

}  // namespace

Exit drive(const DriveArguments& arguments) { return Drive{arguments}.run(); }

}  // namespace infuse::cli
