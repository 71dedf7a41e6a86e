#include "naive/alarms.hpp"

#include <algorithm>

namespace naive {
namespace {

using Instant = std::optional<std::int64_t>;

struct AlarmState {
  Alarm alarm;
  std::size_t number;
  bool closes_at_pass;
  std::vector<Reaction>& reactions;
  std::set<Cell> failing;
  std::set<Cell> open;
  std::map<Cell, Instant> waiting;
  std::map<Cell, Instant> recovered;

  [[nodiscard]] std::set<Cell> keys_of(const std::set<Violation>& bindings, const Run& run) const {
    std::set<Cell> keys;
    for (const auto& [constraint, arrivals, variables] : bindings) {
      const bool binds = alarm.per && !variables.empty() && variables.front() == 0;
      if (constraint == alarm.constraint) keys.insert(binds ? run.rows[arrivals.front()]->cells[*alarm.per] : Cell{});
    }
    return keys;
  }

  void after_step(const Step& step, const Run& run) {
    const std::set<Cell> in_doubt = keys_of(step.doubts, run);
    std::erase_if(failing, [&](const Cell& key) { return !in_doubt.contains(key); });
    failing.merge(keys_of(step.violations, run));
    for (const Cell& key : open)
      failing.contains(key) ? void(recovered.erase(key)) : void(recovered.emplace(key, step.instant));
    if (closes_at_pass) {
      for (const Cell& key : keys_of(step.passes, run)) {
        if (open.erase(key) > 0) reactions.push_back({step.instant, number, false, key});
      }
    } else if (!alarm.wait && !alarm.clear_after) {
      ripen(recovered, 0, step.instant, false);
    }
    for (const Cell& key : failing) {
      if (!alarm.wait && open.insert(key).second) reactions.push_back({step.instant, number, true, key});
    }
  }

  void after_instant(std::int64_t instant) {
    if (alarm.wait || alarm.clear_after) ripen(recovered, alarm.clear_after.value_or(0), instant, false);
    if (!alarm.wait) return;
    std::erase_if(waiting, [this](const auto& wait) { return !failing.contains(wait.first); });
    for (const Cell& key : failing) {
      if (!open.contains(key)) waiting.emplace(key, instant);
    }
    ripen(waiting, *alarm.wait, instant, true);
  }

  void ripen(std::map<Cell, Instant>& waits, std::int64_t length, Instant now, bool opens) {
    std::erase_if(waits, [&](const auto& wait) {
      if (wait.second && *wait.second + length > now) return false;
      opens ? void(open.insert(wait.first)) : void(open.erase(wait.first));
      reactions.push_back({now, number, opens, wait.first});
      return true;
    });
  }
};

}  // namespace

std::vector<Reaction> reactions(const Scenario& scenario, const Run& run) {
  std::vector<Reaction> all;
  std::vector<AlarmState> watches;
  for (Alarm alarm : scenario.alarms) {
    const bool is_like_usual = scenario.constraints[alarm.constraint].check && !alarm.wait && !alarm.clear_after;
    if (is_like_usual && !alarm.per) alarm.per = scenario.series_per;
    watches.push_back({alarm, watches.size(), is_like_usual, all});
  }
  for (std::size_t number = 0; number < scenario.constraints.size(); ++number) {
    if (scenario.constraints[number].check && std::ranges::count(scenario.alarms, number, &Alarm::constraint) == 0)
      watches.push_back({{number, scenario.series_per}, first_usual_alarm + number, true, all});
  }

  Instant clock = run.first_clock;
  const auto advance = [&](Instant time) {
    for (; clock && clock < time; clock = instant_after(*clock)) {
      for (AlarmState& watch : watches) watch.after_instant(*clock);
    }
  };
  for (const Step& step : run.steps) {
    advance(step.instant);
    for (AlarmState& watch : watches) watch.after_step(step, run);
  }
  advance(scenario.drains && run.last_clock ? *run.last_clock + 10'000'000 : run.last_clock);
  return all;
}

}  // namespace naive
