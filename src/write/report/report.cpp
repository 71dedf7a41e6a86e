#include "write/report/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "read/error.hpp"
#include "report_page.hpp"
#include "write/episodes_csv.hpp"
#include "write/events.hpp"

namespace infuse::io {
namespace {

// What is held until the end, when it is known which keys are worst.
constexpr std::size_t max_keys = 200'000, max_episodes = 100'000, max_episodes_of_key = 500, max_plots = 20'000,
                      max_plots_of_key = 100;

// What goes into the page.
constexpr std::size_t shown_keys = 2'000, shown_notes = 50;
constexpr std::size_t bytes_for_keys = 1 << 20, bytes_with_plots = 3 << 20, bytes_in_all = 4 << 20;

/// As JSON, and cut short.
std::string brief(std::string_view text, std::int64_t most = 300) {
  const std::string_view start = detail::slice(text, 0, most);
  return detail::json_quoted(start.size() < text.size() ? fmt::format("{}…", start) : text);
}

std::string quoted_list(std::span<const std::string> texts) {
  std::vector<std::string> items(std::min(texts.size(), shown_notes));
  std::ranges::transform(texts.first(items.size()), items.begin(), [](const std::string& text) { return brief(text); });
  return fmt::format("[{}]", fmt::join(items, ","));
}

/// JSON has `<` only in its strings, where it could end the page's script.
std::string for_a_script(std::string_view json) {
  std::string safe;
  for (const char c : json) c == '<' ? safe += "\\u003c" : safe += c;
  return safe;
}

std::size_t size_in_page(std::string_view json) {
  return json.size() + 5 * static_cast<std::size_t>(std::ranges::count(json, '<'));
}

}  // namespace

Report::Report(const Rules& rules, std::vector<std::string> files)
    : rules_(rules), files_(std::move(files)), plots_(rules), by_alarm_(rules.alarms().size()) {}

void Report::note(RecordView record) {
  plots_.note(record);
  if (first_time_) return;
  const auto time = std::ranges::find(record.values(), Type::time, &Value::type);
  if (time != record.values().end() && record.info().fed) first_time_ = time->get<Time>();
}

void Report::note(const AlarmEvent& event) { event.opened() ? open(event.alarm) : end(event.alarm, event.time, false); }

void Report::note(const Verdict& verdict) {
  if (!verdict.cause || first_drops_.size() == shown_notes) return;
  const std::string reason = verdict.cause->reason();
  first_drops_.push_back(fmt::format("{}: {} by {}{}{}", place_of(verdict.record, files_),
                                     detail::name_of(verdict.kind), verdict.cause->constraint(),
                                     reason.empty() ? "" : ", because ", reason));
}

Report::Key* Report::key_of(const Alarm& alarm, bool adds) {
  KeyName name{&alarm.info() - rules_.alarms().data(), key_text(alarm), detail::name_with_key(alarm)};
  if (adds && keys_.size() < max_keys) return &keys_[std::move(name)];
  const auto known = keys_.find(name);
  return known == keys_.end() ? nullptr : &known->second;
}

void Report::open(const Alarm& alarm) {
  Key* const key = key_of(alarm, true);
  if (!key || key->episodes.size() != key->tally.episodes || key->episodes.size() == max_episodes_of_key ||
      kept_episodes_ == max_episodes)
    return;
  ++kept_episodes_;
  const bool plots = key->episodes.size() < max_plots_of_key && kept_plots_++ < max_plots;
  key->episodes.push_back({opening_json(alarm), plots ? plots_.start(alarm) : nullptr});
}

void Report::end(const Alarm& alarm, std::optional<Time> time, bool still_open) {
  const auto count_in = [&](Tally& tally) {
    ++tally.episodes;
    tally.violations += alarm.violations();
    tally.open += still_open ? 1 : 0;
    if (time && alarm.since()) tally.duration += std::min(*time - *alarm.since(), Duration::max() - tally.duration);
  };
  count_in(by_alarm_[static_cast<std::size_t>(&alarm.info() - rules_.alarms().data())]);
  Key* const key = key_of(alarm, false);
  if (!key) return;
  count_in(key->tally);
  if (key->episodes.size() != key->tally.episodes) return;
  Episode& episode = key->episodes.back();
  episode.ending =
      fmt::format(R"("end":{},"open":{},"violations":{})", json_time(time), still_open, alarm.violations());
  if (episode.plot) episode.plot->close();
}

std::string Report::opening_json(const Alarm& alarm) const {
  std::vector<std::string> records;
  for (const Binding& binding : alarm.violation().bindings()) {
    std::ostringstream text;
    text << binding;
    records.push_back(fmt::format("[{},{}]", brief(place_of(binding.record, files_)), brief(text.view(), 600)));
  }
  return fmt::format(R"("start":{},"message":{},"reason":{},"records":[{}])", json_time(alarm.since()),
                     brief(alarm.message()), brief(alarm.violation().reason(), 600), fmt::join(records, ","));
}

std::string Report::Tally::json() const {
  return fmt::format(R"("count":{},"violations":{},"open":{},"duration":{})", episodes, violations, open,
                     json_time(Time{duration}));
}

/// The worst keys. Each gets its first episode before any gets a second, for as long as there is room.
std::string Report::keys_json() const {
  std::vector<const Keys::value_type*> worst(keys_.size());
  std::ranges::transform(keys_, worst.begin(), [](const Keys::value_type& key) { return &key; });
  std::ranges::stable_sort(worst, std::greater{}, [](const auto* key) {
    return std::pair{key->second.tally.duration, key->second.tally.violations};
  });
  std::vector<std::string> rows;
  std::size_t bytes = 0;
  for (; rows.size() < std::min(worst.size(), shown_keys) && bytes < bytes_for_keys;
       bytes += size_in_page(rows.back())) {
    const auto& [name, key] = *worst[rows.size()];
    rows.push_back(fmt::format(R"({{"alarm":{},"key":{},{},"episodes":[)", std::get<0>(name),
                               brief(std::get<1>(name), 100), key.tally.json()));
  }
  for (std::size_t round = 0; round < max_episodes_of_key; ++round) {
    for (std::size_t rank = 0; rank < rows.size() && bytes < bytes_in_all; ++rank) {
      const std::vector<Episode>& episodes = worst[rank]->second.episodes;
      if (round >= episodes.size()) continue;
      const auto& [opening, plot, ending] = episodes[round];
      const std::string json = fmt::format(R"({}{{{},{},"plot":{}}})", round == 0 ? "" : ",", opening, ending,
                                           plot && bytes < bytes_with_plots ? plot->json() : "null");
      bytes += size_in_page(json);
      rows[rank] += json;
    }
  }
  return rows.empty() ? "[]" : fmt::format("[{}]}}]", fmt::join(rows, "]},"));
}

std::string Report::alarms_json() const {
  std::vector<std::string> alarms;
  for (const AlarmInfo& info : rules_.alarms())
    alarms.push_back(fmt::format(R"({{"name":{},"severity":{},{}}})", brief(info.name, 60), brief(info.severity, 20),
                                 by_alarm_[alarms.size()].json()));
  return fmt::format("[{}]", fmt::join(alarms, ","));
}

std::string Report::page(const RunFacts& facts, std::span<const Alarm> open, std::optional<Time> clock) {
  for (const Alarm& alarm : open) end(alarm, clock, true);
  const Summary& summary = facts.summary;
  const Stats& stats = summary.stats;
  std::uint64_t violations = 0, unknown = 0;
  std::vector<std::string> droppers;
  for (const ConstraintStats& constraint : stats.constraints) {
    violations += constraint.raised, unknown += constraint.unknown;
    if (constraint.dropped > 0) droppers.push_back(fmt::format("{}: {}", constraint.name, constraint.dropped));
  }
  const std::string data = fmt::format(
      R"({{"rules":{},"files":{},"from":{},"to":{},"interrupted":{},"allChecked":{},"records":{},"violations":{},"refused":{},"refusedValues":{},)"
      R"("late":{},"dropped":{},"withdrawn":{},"kept":{},"droppers":{},"drops":{},)"
      R"("unknown":{},"refusals":{},"unchecked":{},"notes":{},"warnings":{},"allKeys":{},"alarms":{},"keys":{}}})",
      brief(facts.rules), quoted_list(files_), json_time(first_time_), json_time(clock), facts.interrupted,
      summary.all_checked(), stats.records, violations, summary.refused_records(), summary.refused_values, stats.late,
      stats.dropped, stats.withdrawn, summary.kept, quoted_list(droppers), quoted_list(first_drops_), unknown,
      quoted_list(facts.refusals), quoted_list(summary.warnings(facts.wording)),
      quoted_list(summary.notes(facts.wording)), quoted_list(warnings(rules_)), keys_.size(), alarms_json(),
      keys_json());
  constexpr std::string_view slot = "{{data}}";
  const std::size_t place = report_page.find(slot);
  return fmt::format("{}{}{}", report_page.substr(0, place), for_a_script(data),
                     report_page.substr(place + slot.size()));
}

}  // namespace infuse::io
