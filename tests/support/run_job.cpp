// Runs a Job on files, as an application would, and prints its results for `tests/python/test_front_ends.py`.
// Each argument after the rules is TYPE=FILE or CONTEXT=FILE. The files have a column `id`.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include <infuse/infuse.hpp>
#include <infuse/read.hpp>

namespace {

std::string text_of(std::optional<infuse::Time> time) { return time ? infuse::to_string(*time) : "-"; }

void print_event(const infuse::Event& event) {
  fmt::print("{} {} {}", event.raised() ? "raised" : "cleared", event.violation.constraint(), text_of(event.time));
  for (const infuse::Binding& binding : event.violation.bindings())
    fmt::print(" {}={}", binding.variable, binding.record.id());
  fmt::print("\n");
}

void print_verdict(const infuse::Verdict& verdict) {
  fmt::print("{} {} {}\n", infuse::name_of(verdict.kind), verdict.record.id(), text_of(verdict.time));
}

void print_refusal(const infuse::Refusal& refusal) { fmt::print("refused {}\n", refusal.id); }

void print_alarm(const infuse::AlarmEvent& event) {
  fmt::print("{} {} {}\n", event.opened() ? "opened" : "closed", event.alarm.info().name, text_of(event.time));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const infuse::Rules rules = infuse::Rules::load(arguments.at(0));
  const infuse::Sink sink{
      .on_event = print_event, .on_refusal = print_refusal, .on_alarm = print_alarm, .on_verdict = print_verdict};
  infuse::Job job{infuse::Checker{rules, {.all_violations = true, .all_verdicts = true}}, {.results = sink}};

  std::vector<std::unique_ptr<infuse::RecordStream>> streams;
  for (const std::string& source : std::span{arguments}.subspan(1)) {
    const std::string name = source.substr(0, source.find('='));
    const std::string path = source.substr(name.size() + 1);
    infuse::ReadOptions options{.map = {{"@id", "id"}}};
    if (std::ranges::count(rules.contexts(), name, &infuse::ContextInfo::name) > 0 && rules.context(name).managed) {
      options.context = name;
      infuse::FileReader additions{rules, path, options};
      job.load({name}, additions);
    } else {
      options.record = name;
      streams.push_back(std::make_unique<infuse::FileReader>(rules, path, options));
    }
  }

  const infuse::Summary summary = job.run(*infuse::merge_by_time(std::move(streams)));
  const infuse::Stats& stats = summary.stats;
  fmt::print("summary {} {} {} {} {} {} {} {}\n", stats.records, stats.refused, summary.too_late.records,
             summary.pending, summary.violations, summary.alarms, stats.dropped, stats.withdrawn);
  for (const std::string& warning : summary.warnings({})) fmt::print(stderr, "{}\n", warning);
  return static_cast<int>(summary.status());
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 3;
}
