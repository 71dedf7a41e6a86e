#include "write/report/episodes.hpp"

#include <algorithm>
#include <sstream>

#include "write/episodes_csv.hpp"

namespace infuse::io {
namespace {

using syntax::Json;

// This much is kept until the end, when it is known which keys are worst.
constexpr std::size_t max_keys = 200'000;
constexpr std::size_t max_episodes = 100'000;
constexpr std::size_t max_episodes_of_key = 500;
constexpr std::size_t max_plots = 20'000;
constexpr std::size_t max_plots_of_key = 100;

// This much goes into the page.
constexpr std::size_t shown_keys = 2'000;
constexpr std::size_t bytes_for_keys = 1 << 20;
constexpr std::size_t bytes_with_plots = 3 << 20;
constexpr std::size_t bytes_in_all = 4 << 20;

/// The page writes each `<` as an escape of six bytes.
std::size_t size_in_page(const Json& json) {
  return json.text().size() + 5 * static_cast<std::size_t>(std::ranges::count(json.text(), '<'));
}

}  // namespace

Json brief(std::string_view text, std::int64_t most) {
  const std::string_view start = syntax::slice(text, 0, most);
  return start.size() < text.size() ? Json{std::string{start} + "…"} : Json{text};
}

Episodes::Episodes(const Rules& rules, PlaceOf place_of)
    : rules_(rules), place_of_(std::move(place_of)), plots_(rules), by_alarm_(rules.alarms().size()) {}

Episodes::Key* Episodes::key_of(const Alarm& alarm, bool adds) {
  KeyName name{&alarm.info() - rules_.alarms().data(), key_text(alarm), alarm.name_with_key()};
  if (std::get<0>(name) >= by_alarm_.size()) throw UsageError("a report keeps to one set of rules");
  if (adds && keys_.size() < max_keys) return &keys_[std::move(name)];
  const auto known = keys_.find(name);
  return known == keys_.end() ? nullptr : &known->second;
}

void Episodes::open(const Alarm& alarm) {
  Key* const key = key_of(alarm, true);
  if (key == nullptr) return;
  const std::size_t kept = key->first_episodes.size();
  if (kept != key->counts.episodes || kept == max_episodes_of_key || kept_episodes_ == max_episodes) return;
  ++kept_episodes_;
  const bool has_plot = kept < max_plots_of_key && kept_plots_ < max_plots;
  if (has_plot) ++kept_plots_;
  key->first_episodes.push_back({opening_json(alarm), has_plot ? plots_.start(alarm) : nullptr});
}

void Episodes::end(const Alarm& alarm, std::optional<Time> time, bool is_still_open) {
  const auto count_in = [&](Counts& counts) {
    ++counts.episodes;
    counts.violations += alarm.violations();
    if (is_still_open) ++counts.open;
    if (time && alarm.since()) counts.duration += std::min(*time - *alarm.since(), Duration::max() - counts.duration);
  };
  Key* const key = key_of(alarm, false);
  count_in(by_alarm_[static_cast<std::size_t>(&alarm.info() - rules_.alarms().data())]);
  if (key == nullptr) return;
  count_in(key->counts);
  if (key->first_episodes.size() != key->counts.episodes) return;
  Episode& episode = key->first_episodes.back();
  episode.json.add("end", json_time(time)).add("open", is_still_open).add("violations", alarm.violations());
  if (episode.plot) episode.plot->close();
}

Json Episodes::opening_json(const Alarm& alarm) const {
  const auto record_json = [this](const Binding& binding) {
    std::ostringstream text;
    text << binding;
    return Json::array().push(brief(place_of_(binding.record))).push(brief(text.view(), 600));
  };
  return Json::object({{"start", json_time(alarm.since())},
                       {"message", brief(alarm.message())},
                       {"reason", brief(alarm.violation().reason(), 600)},
                       {"records", Json::array(alarm.violation().bindings(), record_json)}});
}

void Episodes::Counts::add_to(Json& object) const {
  object.add("count", episodes).add("violations", violations).add("open", open);
  object.add("duration", json_time(Time{duration}));
}

Json Episodes::keys_json() const {
  std::vector<const Keys::value_type*> worst(keys_.size());
  std::ranges::transform(keys_, worst.begin(), [](const Keys::value_type& key) { return &key; });
  std::ranges::stable_sort(worst, std::greater{}, [](const Keys::value_type* key) {
    return std::pair{key->second.counts.duration, key->second.counts.violations};
  });

  std::vector<Json> rows;
  std::size_t bytes = 0;
  while (rows.size() < std::min(worst.size(), shown_keys) && bytes < bytes_for_keys) {
    const auto& [name, key] = *worst[rows.size()];
    Json& row = rows.emplace_back(Json::object({{"alarm", std::get<0>(name)}, {"key", brief(std::get<1>(name), 100)}}));
    key.counts.add_to(row);
    bytes += size_in_page(row) + std::string_view{R"(,"episodes":[])"}.size();
  }

  std::vector<Json> shown(rows.size(), Json::array());
  for (std::size_t round = 0; round < max_episodes_of_key; ++round) {
    for (std::size_t rank = 0; rank < rows.size() && bytes < bytes_in_all; ++rank) {
      const std::vector<Episode>& episodes = worst[rank]->second.first_episodes;
      if (round >= episodes.size()) continue;
      const Episode& episode = episodes[round];
      Json json = episode.json;
      json.add("plot", episode.plot && bytes < bytes_with_plots ? episode.plot->json() : Json{});
      bytes += size_in_page(json) + 1;
      shown[rank].push(json);
    }
  }
  for (std::size_t rank = 0; rank < rows.size(); ++rank) rows[rank].add("episodes", shown[rank]);
  return Json::array(rows);
}

Json Episodes::alarms_json() const {
  Json alarms = Json::array();
  for (std::size_t number = 0; number < by_alarm_.size(); ++number) {
    const AlarmInfo& info = rules_.alarms()[number];
    Json alarm = Json::object({{"name", brief(info.name, 60)}, {"severity", brief(info.severity, 20)}});
    by_alarm_[number].add_to(alarm);
    alarms.push(alarm);
  }
  return alarms;
}

}  // namespace infuse::io
