#include "write/report/plots.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "write/episodes_csv.hpp"
#include "write/report/page_json.hpp"

namespace infuse::io {
namespace {

using syntax::Json;

// This much is kept until the end. A series that an alarm blames may go past the first limit.
constexpr std::size_t max_quiet_curves = 20'000;
constexpr std::size_t max_curves = 30'000;
constexpr std::size_t max_points = 1'500'000;
constexpr std::size_t max_focuses = 100;
constexpr std::size_t max_keyed_limits_of_a_field = 8;
static_assert(max_curves * Curve::least_points < max_points / 2);

// The page leaves a series out before it gives a curve fewer points than these.
constexpr std::size_t useful_points = 100;
constexpr std::size_t usual_bytes_of_a_point = 14;
constexpr std::size_t points_in_a_curves_frame = 8;

double plotted(Value value) {
  if (value.missing()) return NAN;
  if (value.type() == Type::boolean) return value.get<bool>() ? 1 : 0;
  return value.type() == Type::duration ? value.get<std::chrono::duration<double>>().count() : value.get<double>();
}

}  // namespace

Plots::Plots(const Rules& rules)
    : is_timed_(
          std::ranges::any_of(rules.records(), [](const RecordInfo& type) { return type.fed && type.time_field(); })) {
  for (const AlarmInfo& alarm : rules.alarms()) {
    for (api::Subject& subject : api::subjects(rules, alarm)) {
      if (is_timed_ && !subject.record->time_field()) continue;
      Topic& topic = topic_of(subject);
      for (const std::string& field : subject.fields) {
        if (topic.field_places.try_emplace(field, topic.fields.size()).second) topic.fields.push_back(field);
      }
      for (const api::KeyedLimit& limit : subject.keyed_limits) {
        if (topic.keyed_limits.size() < max_keyed_limits_of_a_field * topic.fields.size())
          topic.keyed_limits.emplace_back(&alarm - rules.alarms().data(), limit);
      }
      by_alarm_[&alarm].emplace_back(&topic, std::move(subject));
    }
  }
}

Plots::Topic& Plots::topic_of(const api::Subject& subject) {
  const auto known = std::ranges::find_if(
      topics_, [&subject](const Topic& topic) { return topic.record == subject.record && topic.key == subject.key; });
  return known != topics_.end() ? *known : topics_.emplace_back(Topic{subject.record, subject.key});
}

std::optional<std::int64_t> Plots::x_of(RecordView record) const {
  if (!is_timed_) return api::arrival_of(record);
  const std::optional<Time> time = record.time();
  return time ? std::optional{milliseconds_of(*time)} : std::nullopt;
}

std::optional<std::size_t> Plots::series_of(Topic& topic, RecordView record, std::size_t most_curves) {
  key_.clear();
  std::string exact_key;
  for (const std::string& field : topic.key) exact_key += to_string(key_.emplace_back(record[field])) + ',';
  if (const auto known = topic.series_by_key.find(exact_key); known != topic.series_by_key.end()) return known->second;

  const std::size_t curves = std::max<std::size_t>(topic.fields.size(), 1);
  if (curves_ + curves > most_curves) {
    has_left_series_out_ = true;
    return std::nullopt;
  }
  curves_ += curves;
  std::vector<double> limits;
  for (const api::KeyedLimit& limit : topic.keyed_limits | std::views::values)
    limits.push_back(plotted(limit.of_record(record)));
  series_.push_back({&topic, key_text(key_), std::vector<Curve>(curves), std::move(limits)});
  return topic.series_by_key[std::move(exact_key)] = series_.size() - 1;
}

void Plots::add_points(Series& series, RecordView record, std::int64_t x) {
  const std::vector<std::string>& fields = series.topic->fields;
  for (std::size_t field = 0; field < series.curves.size(); ++field)
    series.curves[field].add({x, fields.empty() ? 0 : plotted(record[fields[field]])});
  points_ += series.curves.size();
  if (points_ < max_points) return;

  std::vector<std::size_t> all(series_.size());
  std::iota(all.begin(), all.end(), 0);
  thin(all, max_points / 2);
  points_ = max_points / 2;
}

void Plots::note(RecordView record) {
  for (Topic& topic : topics_) {
    if (topic.record != &record.info()) continue;
    if (const std::optional<std::size_t> series = series_of(topic, record, max_quiet_curves))
      add_points(series_[*series], record, x_of(record).value());
  }
}

void Plots::note_flags(const Verdict& verdict) {
  const Record& record = verdict.record;
  if (record.info().checked.empty()) return;
  for (const FieldFlag& flag : verdict.flags()) {
    if (flag.flag != Flag::suspect && flag.flag != Flag::fail) continue;
    for (Topic& topic : topics_) {
      const auto field = topic.field_places.find(flag.field);
      if (topic.record != &record.info() || field == topic.field_places.end()) continue;
      if (const std::optional<std::size_t> series = series_of(topic, record, max_curves)) {
        series_[*series].curves[field->second].add({x_of(record).value(), plotted(record[flag.field]), flag.flag});
        ++points_;
      }
    }
  }
}

std::vector<Plots::Spot> Plots::focus_on(const Alarm& alarm) {
  std::vector<Spot> spots;
  for (const Binding& binding : alarm.violation().bindings()) {
    for (const auto& [topic, subject] : by_alarm_[&alarm.info()]) {
      if (topic->record != &binding.record.info()) continue;
      const std::optional<std::size_t> number = series_of(*topic, binding.record, max_curves);
      if (!number) continue;

      // The first and the latest episodes are the ones that the page keeps.
      Series& series = series_[*number];
      if (series.focuses.size() == max_focuses) series.focuses.erase(series.focuses.begin() + max_focuses / 2);
      const std::int64_t x = series.focuses.emplace_back(x_of(binding.record).value());
      spots.push_back({*number, x});

      // The record may be from an earlier run, or have been thinned away.
      if (series.curves.size() <= useful_points) add_points(series, binding.record, x);
    }
  }
  return spots;
}

/// Curves that are short enough stay whole, and the others share the rest of the room equally.
void Plots::thin(std::span<const std::size_t> numbers, std::size_t points) {
  std::vector<std::size_t> sizes;
  for (const std::size_t number : numbers)
    std::ranges::transform(series_[number].curves, std::back_inserter(sizes), &Curve::size);
  std::ranges::sort(sizes);
  std::size_t share = points;
  for (std::size_t place = 0; place < sizes.size(); ++place) {
    share = points / (sizes.size() - place);
    if (sizes[place] > share) break;
    points -= sizes[place];
  }
  for (const std::size_t number : numbers) {
    for (Curve& curve : series_[number].curves)
      curve.thin(std::max(share, Curve::least_points), series_[number].focuses);
  }
}

std::string Plots::key_fields() const {
  const auto is_keyed = [](const Topic& topic) { return !topic.key.empty(); };
  const auto first = std::ranges::find_if(topics_, is_keyed);
  const auto agrees = [&](const Topic& topic) { return !is_keyed(topic) || topic.key == first->key; };
  return first != topics_.end() && std::ranges::all_of(topics_, agrees) ? fmt::format("{}", fmt::join(first->key, ", "))
                                                                        : "";
}

Json Plots::fields_json(const AlarmInfo& alarm) const {
  Json fields = Json::array();
  const auto own = by_alarm_.find(&alarm);
  if (own == by_alarm_.end()) return fields;
  for (const api::Subject& subject : own->second | std::views::values) {
    std::map<std::string_view, Json> limits;
    for (const auto& [field, limit] : subject.limits)
      limits.try_emplace(field, Json::array()).first->second.push(Json::from_text(fmt::format("{}", limit)));
    for (const std::string& field : subject.fields) {
      fields.push(Json::object({{"record", brief(subject.record->name, 100)},
                                {"name", brief(field, 100)},
                                {"limits", limits.try_emplace(field, Json::array()).first->second}}));
    }
  }
  return fields;
}

std::map<std::size_t, Json> Plots::series_json(std::span<const std::size_t> wanted, std::size_t bytes) {
  const std::size_t points = bytes / usual_bytes_of_a_point;
  std::size_t fitting = 0;
  std::size_t frames = 0;
  for (std::size_t needed = 0; fitting < wanted.size(); ++fitting) {
    const std::vector<Curve>& curves = series_[wanted[fitting]].curves;
    for (const Curve& curve : curves) needed += std::min(curve.size(), useful_points) + points_in_a_curves_frame;
    if (needed > points && fitting > 0) break;
    frames += curves.size() * points_in_a_curves_frame;
  }
  thin(wanted.first(fitting), points - std::min(frames, points));

  std::map<std::size_t, Json> all;
  for (const std::size_t number : wanted.first(fitting)) {
    Series& series = series_[number];
    Json json = json_of(series);

    // Long numbers take more room than is usual.
    for (std::size_t most = points; size_in_page(json) > bytes && all.empty() && most >= 2 * Curve::least_points;) {
      most /= 2;
      thin({&number, 1}, most);
      json = json_of(series);
    }
    if (size_in_page(json) > bytes) break;
    bytes -= size_in_page(json);
    all.emplace(number, std::move(json));
  }
  return all;
}

Json Plots::json_of(const Series& series) {
  const std::vector<std::string>& fields = series.topic->fields;
  Json curves = Json::array();
  for (std::size_t field = 0; field < series.curves.size(); ++field)
    curves.push(series.curves[field].json().add("name", fields.empty() ? Json{} : brief(fields[field], 100)));

  Json limits = Json::array();
  for (std::size_t place = 0; place < series.keyed_limits.size(); ++place) {
    const auto& [alarm, limit] = series.topic->keyed_limits[place];
    if (!std::isfinite(series.keyed_limits[place])) continue;
    const Json value = Json::from_text(fmt::format("{}", series.keyed_limits[place]));
    limits.push(Json::object({{"alarm", alarm}, {"field", brief(limit.field, 100)}, {"value", value}}));
  }
  return Json::object({{"record", brief(series.topic->record->name, 100)},
                       {"key", brief(series.name)},
                       {"curves", curves},
                       {"limits", limits}});
}

}  // namespace infuse::io
