#include "serve/watch.hpp"

#include <fmt/format.h>

namespace infuse::serve {
namespace {

/// A reload can take a constraint's counts away, and a counter must never fall.
void raise_to(Metrics::Counter& counter, std::uint64_t total) {
  counter.Increment(std::max(0.0, static_cast<double>(total) - counter.Value()));
}

}  // namespace

Watch::Watch(Board& board, Metrics& metrics, Log& log, const Alertmanager* alertmanager)
    : board_(board), metrics_(metrics), log_(log), alertmanager_(alertmanager) {
  metrics_.last_turn.SetToCurrentTime();
  metrics_.journal_writable.Set(1);
}

void Watch::note(Summary summary, const Rules& rules, const Summary::Wording& wording) {
  metrics_.last_turn.SetToCurrentTime();
  std::uint64_t unknown_tests = 0;
  for (const ConstraintStats& constraint : summary.stats.constraints) unknown_tests += constraint.unknown;
  raise_to(metrics_.unchecked.Add({{"cause", "missing_value"}}), unknown_tests);
  raise_to(metrics_.unchecked.Add({{"cause", "too_late"}}), summary.too_late.records);

  std::vector<std::string> shown = summary.warnings(wording);
  if (summary.stats.refused > 0)
    shown.push_back(
        fmt::format("Since the start: {}. The log and the topic for refusals say why.", summary.refusals()));
  for (const RecordInfo& record : rules.records()) {
    if (!record.topics.empty() && metrics_.records.Add({{"record", record.name}}).Value() == 0)
      shown.push_back(fmt::format("No message has been a {} since the start.", record.name));
  }
  if (metrics_.last_reload_worked.Value() == 0) shown.emplace_back("The last reload failed. The log says why.");
  if (alertmanager_ != nullptr && !alertmanager_->is_reachable()) shown.emplace_back("Alertmanager cannot be reached.");
  board_.set_warnings(std::move(shown));

  // The job itself logs the records that are too late.
  summary.too_late = {};
  const std::vector<std::string> lasting = summary.warnings(wording);
  if (lasting.size() > std::exchange(logged_warnings_, lasting.size())) {
    for (const std::string& warning : lasting) log_.say("warning: " + warning);
  }
}

}  // namespace infuse::serve
