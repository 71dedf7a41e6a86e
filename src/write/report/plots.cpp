#include "write/report/plots.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "syntax/text.hpp"

namespace infuse::io {
namespace {

using syntax::Json;

constexpr std::size_t points_before = 30, points_during = 100, points_after = 15, max_sources = 50'000;

double plotted(Value value) {
  if (value.missing()) return NAN;
  if (value.type() == Type::boolean) return value.get<bool>() ? 1 : 0;
  return value.type() == Type::duration ? value.get<std::chrono::duration<double>>().count() : value.get<double>();
}

std::string source_of(RecordView record, const api::Subject& subject) {
  std::string source;
  for (const std::string& field : subject.key)
    source.append(source.empty() ? "" : ", ").append(field).append(" ").append(to_string(record[field]));
  return source;
}

}  // namespace

Json json_time(std::optional<Time> time) {
  if (!time) return {};
  return std::chrono::floor<std::chrono::milliseconds>(time->time_since_epoch()).count();
}

Plot::Plot(const api::Subject& subject, std::string source, std::vector<Point> before, std::vector<Time> blamed)
    : subject_(subject),
      source_(std::move(source)),
      points_(std::move(before)),
      blamed_(std::move(blamed)),
      before_(points_.size()) {}

bool Plot::add(const Point& point) {
  if (!closed_ && ++seen_ % stride_ != 0) return true;
  points_.push_back(point);
  if (closed_) return ++after_ < points_after;
  if (points_.size() < before_ + points_during) return true;
  for (std::size_t i = 0; i < points_during / 2; ++i) points_[before_ + i] = points_[before_ + 2 * i + 1];
  points_.resize(before_ + points_during / 2);
  stride_ *= 2;
  return true;
}

Json Plot::json() const {
  Json fields = Json::array();
  for (std::size_t field = 0; field < subject_.fields.size(); ++field) {
    const auto value = [field](const Point& point) {
      return std::isnan(point.values[field]) ? Json{} : Json::from_text(fmt::format("{:.9g}", point.values[field]));
    };
    fields.push(Json::object({{"name", subject_.fields[field]}, {"values", Json::array(points_, value)}}));
  }
  return Json::object({{"source", syntax::slice(source_, 0, 200)},
                       {"stride", stride_},
                       {"blamed", Json::array(blamed_, json_time)},
                       {"times", Json::array(points_, [](const Point& point) { return json_time(point.time); })},
                       {"fields", fields}});
}

Plots::Plots(const Rules& rules) {
  for (const AlarmInfo& alarm : rules.alarms()) {
    for (api::Subject& subject : api::subjects(rules, alarm)) {
      const std::optional<std::size_t> time_field = subject.record->time_field();
      if (!time_field) continue;
      subject.fields.resize(std::min(subject.fields.size(), Plot::max_fields));
      auto topic = std::ranges::find(topics_, subject, &Topic::subject);
      if (topic == topics_.end()) topic = topics_.insert(topic, std::make_unique<Topic>(Topic{subject, *time_field}));
      by_alarm_.emplace(&alarm, topic->get());
    }
  }
}

void Plots::note(RecordView record) {
  for (const std::unique_ptr<Topic>& topic : topics_) {
    if (topic->subject.record != &record.info()) continue;
    std::string name = source_of(record, topic->subject);
    if (sources_ >= max_sources && !topic->sources.contains(name)) continue;
    const auto [entry, is_new] = topic->sources.try_emplace(std::move(name));
    sources_ += is_new ? 1 : 0;
    auto& [recent, collecting] = entry->second;
    if (recent.size() == 2 * points_before) recent.erase(recent.begin(), recent.begin() + points_before);
    Plot::Point& point = recent.emplace_back(Plot::Point{record.values()[topic->time_field].get<Time>()});
    std::ranges::transform(topic->subject.fields, point.values.begin(),
                           [record](const std::string& field) { return plotted(record[field]); });
    std::erase_if(collecting, [&point](const std::shared_ptr<Plot>& plot) { return !plot->add(point); });
  }
}

std::shared_ptr<Plot> Plots::start(const Alarm& alarm) {
  std::multimap<Time, std::pair<Topic*, std::string>> blamed;
  for (auto [entry, end] = by_alarm_.equal_range(&alarm.info()); entry != end; ++entry) {
    Topic* const topic = entry->second;
    for (const Binding& binding : alarm.violation().bindings()) {
      if (&binding.record.info() == topic->subject.record)
        blamed.emplace(binding.record.values()[topic->time_field].get<Time>(),
                       std::pair{topic, source_of(binding.record, topic->subject)});
    }
  }
  if (blamed.empty()) return nullptr;
  const auto& newest = blamed.rbegin()->second;
  const auto source = newest.first->sources.find(newest.second);
  if (source == newest.first->sources.end()) return nullptr;
  std::vector<Time> marks;
  for (const auto& [time, whose] : blamed) {
    if (whose == newest) marks.push_back(time);
  }
  auto& [recent, collecting] = source->second;
  const auto first = recent.end() - static_cast<std::ptrdiff_t>(std::min(recent.size(), points_before));
  return collecting.emplace_back(
      std::make_shared<Plot>(newest.first->subject, newest.second, std::vector(first, recent.end()), std::move(marks)));
}

}  // namespace infuse::io
