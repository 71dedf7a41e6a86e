#include "write/report/episodes.hpp"

#include <algorithm>
#include <sstream>

#include "write/episodes_csv.hpp"
#include "write/report/page_json.hpp"

namespace infuse::io {
namespace {

using syntax::Json;

// This much is kept until the end, when it is known which keys are worst. Open episodes are kept in any case.
constexpr std::size_t max_episodes = 100'000;
constexpr std::size_t max_episodes_of_key = 500;
constexpr std::size_t keys_never_forgotten = 20'000;

int rank_of_severity(std::string name) {
  std::ranges::transform(name, name.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  const std::map<std::string_view, int> ranks{{"emergency", 2}, {"fatal", 2}, {"critical", 2}, {"page", 2},
                                              {"error", 1},     {"fail", 1},  {"major", 1},    {"high", 1},
                                              {"minor", -1},    {"low", -1},  {"notice", -1},  {"info", -1}};
  const auto known = ranks.find(name);
  return known == ranks.end() ? 0 : known->second;
}

}  // namespace

void EpisodeCounts::add(const EpisodeCounts& other) {
  episodes += other.episodes;
  violations += other.violations;
  open += other.open;
  waiting += other.waiting;
  duration += std::min(other.duration, Duration::max() - duration);
}

void EpisodeCounts::add_to(Json& object) const {
  object.add("count", episodes).add("violations", violations).add("open", open).add("waiting", waiting);
  object.add("duration", json_time(Time{duration}));
}

Episodes::Episodes(const Rules& rules, Plots& plots, PlaceOf place_of)
    : rules_(rules),
      plots_(plots),
      place_of_(std::move(place_of)),
      by_alarm_(rules.alarms().size()),
      episodes_of_a_key_(max_episodes_of_key),
      room_(max_episodes) {
  for (const AlarmInfo& alarm : rules.alarms()) severities_.push_back(rank_of_severity(alarm.severity));
}

std::size_t Episodes::number_of(const Alarm& alarm) const {
  const auto number = static_cast<std::size_t>(&alarm.info() - rules_.alarms().data());
  if (number >= by_alarm_.size()) throw UsageError("a report keeps to one set of rules");
  return number;
}

void Episodes::open(const Alarm& alarm) {
  const std::size_t number = number_of(alarm);
  if (kept_episodes_ >= room_) make_room();
  Key& key = keys_[alarm.name_with_key()];
  if (key.episodes.empty()) key = {number, key_text(alarm.key())};
  key.is_open = true;

  std::vector<Plots::Spot> spots = plots_.focus_on(alarm);
  const Duration delay = delay_of(alarm);
  Json json = opening_json(alarm, delay, spots).add("alarm", number).add("number", key.counts.episodes + 1);
  key.episodes.push_back({std::move(json), std::move(spots), delay});
  ++kept_episodes_;
  shorten(key);
}

void Episodes::end(const Alarm& alarm, std::optional<Time> time, Ending ending) {
  const bool is_waiting = ending == Ending::still_waiting;
  const EpisodeCounts counts{.episodes = is_waiting ? 0U : 1U,
                             .violations = alarm.violations(),
                             .open = ending == Ending::still_open ? 1U : 0U,
                             .waiting = is_waiting ? 1U : 0U,
                             .duration = time && alarm.since() ? *time - *alarm.since() : Duration::zero()};
  by_alarm_[number_of(alarm)].add(counts);

  // A program may not have shown the report its opening.
  const auto found = keys_.find(alarm.name_with_key());
  if (found == keys_.end() || !found->second.is_open) return;
  Key& key = found->second;
  key.counts.add(counts);
  key.is_open = ending != Ending::closed;
  const std::string_view state = is_waiting ? "waiting" : key.is_open ? "open" : "closed";
  Episode& episode = key.episodes.back();
  if (time && ending == Ending::closed) *time -= episode.delay;
  episode.json.add("end", json_time(time)).add("state", state).add("violations", alarm.violations());
}

void Episodes::shorten(Key& key) {
  if (key.episodes.size() <= episodes_of_a_key_) return;
  const auto excess = static_cast<std::ptrdiff_t>(key.episodes.size() - episodes_of_a_key_);
  const auto middle = key.episodes.begin() + static_cast<std::ptrdiff_t>(episodes_of_a_key_ / 2);
  key.episodes.erase(middle, middle + excess);
  kept_episodes_ -= static_cast<std::size_t>(excess);
}

/// It forgets the mildest of the closed keys, and then the middle episodes of the others.
void Episodes::make_room() {
  std::vector<decltype(keys_)::iterator> closed;
  for (auto key = keys_.begin(); key != keys_.end(); ++key) {
    if (!key->second.is_open) closed.push_back(key);
  }
  std::ranges::stable_sort(closed, std::greater{}, [this](auto key) {
    return std::tuple{severity_of(key->second), key->second.counts.duration, key->second.counts.violations};
  });
  for (; closed.size() > keys_never_forgotten; closed.pop_back()) {
    kept_episodes_ -= closed.back()->second.episodes.size();
    keys_.erase(closed.back());
    has_forgotten_keys_ = true;
  }

  while (kept_episodes_ > max_episodes / 2 && episodes_of_a_key_ > 2) {
    episodes_of_a_key_ = std::max<std::size_t>(episodes_of_a_key_ / 2, 2);
    for (auto& [name, key] : keys_) {
      shorten(key);
      key.episodes.shrink_to_fit();
    }
  }
  room_ = std::max(max_episodes, 2 * kept_episodes_);
}

/// A record that looks ahead is judged some time after its own. Its episode is shown where the record is.
Duration Episodes::delay_of(const Alarm& alarm) const {
  const std::vector<Binding>& bindings = alarm.violation().bindings();
  if (bindings.empty() || rules_.tested_record(alarm.info().constraint) == nullptr) return {};
  const std::optional<Time> since = alarm.since();
  const std::optional<Time> time = bindings.front().record.time();
  return since && time && *time < *since ? *since - *time : Duration::zero();
}

Json Episodes::opening_json(const Alarm& alarm, Duration delay, std::span<const Plots::Spot> spots) const {
  std::optional<std::int64_t> position;
  Json records = Json::array();
  for (const Binding& binding : alarm.violation().bindings()) {
    std::ostringstream text;
    text << binding;
    records.push(Json::array().push(brief(place_of_(binding.record))).push(brief(text.view(), 600)));
    position = std::max(position, plots_.x_of(binding.record));
  }
  const auto spot_json = [](const Plots::Spot& spot) { return Json::array().push(spot.series).push(spot.x); };
  std::optional<Time> start = alarm.since();
  if (start) *start -= delay;
  return Json::object({{"start", plots_.is_timed() ? json_time(start) : Json{position}},
                       {"message", brief(alarm.message())},
                       {"reason", brief(alarm.violation().reason(), 600)},
                       {"records", records},
                       {"spots", Json::array(spots, spot_json)}});
}

/// The page shows the tests of one checked field together, under the field's name.
std::string_view Episodes::group_of(const AlarmInfo& alarm) const {
  const RecordInfo* const tested = rules_.tested_record(alarm.constraint);
  std::string_view group;
  for (std::size_t field = 0; tested != nullptr && alarm.name == alarm.constraint && field < tested->checked.size();
       ++field) {
    const std::string& name = tested->checked[field];
    if (name.size() > group.size() && alarm.name.starts_with(name) && alarm.name[name.size()] == '_') group = name;
  }
  return group.empty() ? alarm.name : group;
}

Json Episodes::alarms_json() const {
  // Rules that a program wrote may have thousands of alarms.
  constexpr std::size_t bytes_for_fields = 200'000;
  std::size_t bytes = 0;
  Json alarms = Json::array();
  for (std::size_t number = 0; number < by_alarm_.size(); ++number) {
    const AlarmInfo& info = rules_.alarms()[number];
    const Json fields = bytes < bytes_for_fields ? plots_.fields_json(info) : Json::array();
    bytes += size_in_page(fields);
    Json alarm = Json::object({{"name", brief(info.name, 60)},
                               {"severity", brief(info.severity, 20)},
                               {"rank", severities_[number]},
                               {"fields", fields}});
    by_alarm_[number].add_to(alarm);
    alarm.add("group", brief(group_of(info), 60));
    alarms.push(alarm);
  }
  return alarms;
}

}  // namespace infuse::io
