// The command `why`.

#include "cli/interrupt.hpp"
#include "cli/run.hpp"

#include <infuse/checker.hpp>

#include <infuse/why.hpp>

namespace infuse::cli {
namespace {

class Why final : public Subcommand {
 public:
  explicit Why(RecordExplainer& explainer) : explainer_(explainer) {}

  void on_event(const Event& event) override { explainer_.note(event); }
  void on_verdict(const Verdict& verdict) override { explainer_.note(verdict); }

  void reload(const std::function<void()>& reload_rules) override {
    if (reload_rules) throw UsageError("'infuse why' keeps to one set of rules");
  }

 private:
  RecordExplainer& explainer_;
};

}  // namespace

Exit why(const WhyArguments& arguments) {
  Setup setup{arguments.run, Setup::Purpose::check};
  RecordExplainer explainer{setup.loaded.rules, arguments.constraint, arguments.id,
                            [names = setup.sources.names](RecordView record) { return io::place_of(record, *names); }};
  setup.checker = explainer.checker(setup.checker.options());
  Why subcommand{explainer};
  Messages messages{setup};
  ResultBuffer out{messages.console(), false};
  Run run{setup, subcommand, messages, out};
  Summary summary;
  try {
    summary = run.read();
    if (run.job().was_stopped()) throw Abandoned{};
  } catch (const Abandoned&) {
    throw std::runtime_error("interrupted, so there is no answer");
  }
  if (!explainer.found()) {
    throw std::runtime_error(syntax::printable(fmt::format(
        "no record with the id {} was accepted; without an @id, an id is a record's position from 1{}",
        io::excerpt(arguments.id), summary.refused_records() == 0 ? "" : ", and it may be among those refused")));
  }
  write_results(explainer.answer());
  return exit_of(summary.status(explainer.blamed()));
}

}  // namespace infuse::cli
