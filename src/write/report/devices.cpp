#include "write/report/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <ranges>
#include <set>

#include "write/report/page_json.hpp"

namespace infuse::io {
namespace {

using syntax::Json;

constexpr std::size_t shown_devices = 2'000;
constexpr std::size_t bytes_for_rows = 600'000;
constexpr std::size_t bytes_with_episodes = 2'000'000;
constexpr std::size_t bytes_in_all = 4'500'000;

struct Device {
  std::string_view name;
  std::vector<const Episodes::Key*> keys = {};
  std::vector<std::size_t> series = {};
  EpisodeCounts counts = {};
  int severity = INT_MIN;

  std::vector<const Episodes::Episode*> shown_episodes = {};

  [[nodiscard]] auto badness() const { return std::tuple{severity, keys.size(), counts.duration, counts.violations}; }
};

std::vector<Device> worst_first(const Episodes& episodes, const Plots& plots) {
  std::map<std::string_view, Device> by_name;
  for (const Episodes::Key& key : episodes.keys() | std::views::values) {
    Device& device = by_name[key.text];
    device.keys.push_back(&key);
    device.counts.add(key.counts);
    device.severity = std::max(device.severity, episodes.severity_of(key));
  }
  for (std::size_t series = 0; series < plots.series_count(); ++series)
    by_name[plots.name_of(series)].series.push_back(series);

  std::vector<Device> devices;
  devices.reserve(by_name.size());
  for (auto& [name, device] : by_name) {
    device.name = name;
    devices.push_back(std::move(device));
  }
  std::ranges::stable_sort(devices, std::greater{}, &Device::badness);
  return devices;
}

/// Names often differ only at their ends, so a very long one keeps both of those, and a number that tells it apart.
Json name_json(std::string_view name, std::size_t rank) {
  constexpr std::int64_t longest = 600;
  if (syntax::code_points(name) <= longest) return name;
  return fmt::format("{}…{} ({})", syntax::slice(name, 0, longest / 2), syntax::slice(name, -longest / 2, INT64_MAX),
                     rank + 1);
}

Json row_json(const Device& device, std::size_t rank) {
  Json alarms = Json::array();
  for (const Episodes::Key* key : device.keys) {
    Json alarm = Json::object({{"alarm", key->alarm}});
    key->counts.add_to(alarm);
    alarms.push(alarm);
  }
  return Json::object(
      {{"key", name_json(device.name, rank)}, {"alarms", alarms}, {"series", Json::array(device.series)}});
}

/// Each key gets its latest episode and then its first, before any gets a third. It returns the bytes that they take.
std::size_t choose_episodes(std::span<Device> devices, std::size_t room) {
  std::size_t bytes = 0;
  for (std::size_t round = 0, before = SIZE_MAX; bytes != before; ++round) {
    before = bytes;
    for (Device& device : devices) {
      for (const Episodes::Key* key : device.keys) {
        const std::size_t count = key->episodes.size();
        if (round >= count) continue;
        const Episodes::Episode& episode = key->episodes[round % 2 == 0 ? count - 1 - round / 2 : round / 2];
        if (bytes + size_in_page(episode.json) > room) return bytes;
        bytes += size_in_page(episode.json);
        device.shown_episodes.push_back(&episode);
      }
    }
  }
  return bytes;
}

/// The series of the worst devices come first.
std::vector<std::size_t> series_to_show(std::span<const Device> devices) {
  std::vector<std::size_t> wanted;
  std::set<std::size_t> seen;
  const auto want = [&](std::size_t series) {
    if (seen.insert(series).second) wanted.push_back(series);
  };
  for (const Device& device : devices) {
    std::ranges::for_each(device.series, want);
    for (const Episodes::Episode* episode : device.shown_episodes)
      std::ranges::for_each(episode->spots, want, &Plots::Spot::series);
  }
  return wanted;
}

}  // namespace

void add_devices(Json& data, const Episodes& episodes, Plots& plots) {
  std::vector<Device> devices = worst_first(episodes, plots);
  data.add("allDevices", devices.size())
      .add("hasMoreDevices", episodes.has_forgotten_keys() || plots.has_left_series_out());
  data.add("allSeries", plots.series_count());

  std::vector<Json> rows;
  std::size_t bytes = 0;
  while (rows.size() < std::min(devices.size(), shown_devices) && bytes < bytes_for_rows)
    bytes += size_in_page(rows.emplace_back(row_json(devices[rows.size()], rows.size())));
  devices.resize(rows.size());

  bytes += choose_episodes(devices, bytes_with_episodes - std::min(bytes, bytes_with_episodes));
  for (std::size_t rank = 0; rank < rows.size(); ++rank)
    rows[rank].add("episodes",
                   Json::array(devices[rank].shown_episodes, [](const Episodes::Episode* own) { return own->json; }));

  Json series = Json::object();
  for (const auto& [number, json] :
       plots.series_json(series_to_show(devices), bytes_in_all - std::min(bytes, bytes_in_all)))
    series.add(std::to_string(number), json);
  data.add("devices", Json::array(rows)).add("series", series);
}

}  // namespace infuse::io
