#include "suggest/measures.hpp"

#include <algorithm>
#include <numbers>

#include "read/folding.hpp"
#include "suggest/limits.hpp"

namespace infuse::suggest {
namespace {

constexpr std::size_t max_samples = 1'500'000;
constexpr std::size_t max_histories = 20'000;

// A series that is far denser than the usual has its spikes measured on no more values than these, on each side.
constexpr std::size_t max_neighbours = recent_values;

std::optional<Position> find_position(const Layout& layout) {
  const auto place_of = [&layout](std::initializer_list<std::string_view> names) {
    const auto is_it = [names](const Field& field) {
      return io::is_one_of(io::letters_and_digits(field.name.substr(field.name.rfind('_') + 1)), names);
    };
    return static_cast<std::size_t>(std::ranges::find_if(layout.numbers, is_it) - layout.numbers.begin());
  };
  const Position position{place_of({"lon", "lng", "long", "longitude"}), place_of({"lat", "latitude"})};
  if (std::max(position.longitude, position.latitude) == layout.numbers.size()) return std::nullopt;
  return position;
}

/// Between two reports of one device, the Earth is flat enough.
double meters_apart(double longitude_step, double latitude_step, double latitude) {
  constexpr double meters_in_a_degree = 111'195;
  const double eastwards = std::remainder(longitude_step, 360) * std::cos(latitude * std::numbers::pi / 180);
  return meters_in_a_degree * std::hypot(eastwards, latitude_step);
}

float narrowed(double number) {
  return std::abs(number) <= std::numeric_limits<float>::max() ? static_cast<float>(number) : NAN;
}

}  // namespace

Measurer::Measurer(const Layout& layout, SeriesKey key, std::optional<Duration> cadence)
    : measures_{.key = std::move(key), .cadence = cadence, .position = find_position(layout)},
      reach_(spike_reach * cadence.value_or(Duration::zero())),
      max_series_(max_histories / std::max<std::size_t>(layout.numbers.size(), 1)) {
  measures_.totals.resize(layout.numbers.size());
}

std::optional<std::size_t> Measurer::series_of(const Row& row) {
  std::string name = series_name(measures_.key, row);
  if (const auto known = places_.find(name); known != places_.end()) return known->second;
  measures_.has_more_series = states_.size() == max_series_;
  if (measures_.has_more_series) return std::nullopt;

  SeriesSamples& samples = measures_.series.emplace_back();
  for (const std::size_t place : measures_.key) samples.key.push_back(row.keys[place]);
  samples.fields.resize(row.numbers.size());
  states_.push_back({std::vector<History>(row.numbers.size())});
  return places_[std::move(name)] = states_.size() - 1;
}

void Measurer::add(const Row& row) {
  if (measures_.rows++ == 0) measures_.first_time = row.time;
  measures_.last_time = row.time;
  const std::optional<std::size_t> series = series_of(row);
  for (std::size_t field = 0; field < row.numbers.size(); ++field) {
    const double value = row.numbers[field];
    if (std::isnan(value)) continue;
    FieldTotals& totals = measures_.totals[field];
    totals = {totals.values + 1, std::min(totals.low, value), std::max(totals.high, value)};
    if (series) add_value(row.time, value, states_[*series].histories[field], measures_.series[*series].fields[field]);
  }
  if (series) add_gap_and_speed(row, states_[*series], measures_.series[*series]);
  if (samples_kept_ > max_samples) halve_samples();
}

void Measurer::add_gap_and_speed(const Row& row, SeriesState& state, SeriesSamples& samples) {
  const double gap = seconds_of(row.time - std::exchange(state.last_time, row.time).value_or(row.time));
  if (gap > 0 && draws_sample()) samples.gaps.push_back(narrowed(gap));
  if (!measures_.position) return;

  const double longitude = row.numbers[measures_.position->longitude];
  const double latitude = row.numbers[measures_.position->latitude];
  if (std::isnan(longitude) || std::isnan(latitude)) return;
  const double meters = meters_apart(longitude - state.longitude, latitude - state.latitude, latitude);
  if (gap > 0 && std::isfinite(meters) && draws_sample()) samples.speeds.push_back(narrowed(meters / gap));
  state.longitude = longitude;
  state.latitude = latitude;
}

void Measurer::add_value(Time time, double value, History& history, std::vector<Sample>& samples) {
  std::vector<Recent>& recent = history.recent;
  Sample sample{value};
  if (!recent.empty()) {
    Recent& before = recent.back();
    const double step = value - before.sample.value;
    sample.step = narrowed(step);
    if (time > before.time) sample.rate = narrowed(step / seconds_of(time - before.time));
    if (step != 0) before.sample.run = std::exchange(history.run, 0.0F);
  }
  ++history.run;

  while (history.first_waiting < recent.size() &&
         (time - recent[history.first_waiting].time > reach_ || recent.size() - history.first_waiting > max_neighbours))
    finish_first_waiting(history, samples);

  if (history.first_waiting >= 2 * recent_values) {
    recent.erase(recent.begin(), recent.begin() + recent_values);
    history.first_waiting -= recent_values;
  }
  recent.push_back({time, sample, draws_sample()});
}

void Measurer::finish_first_waiting(History& history, std::vector<Sample>& samples) {
  const std::vector<Recent>& recent = history.recent;
  const std::size_t place = history.first_waiting++;
  if (!recent[place].is_sampled) return;
  const auto distance_from_median = [&](std::size_t first, std::size_t end) {
    window_.clear();
    for (std::size_t other = first; other < end; ++other) window_.push_back(recent[other].sample.value);
    return narrowed(recent[place].sample.value - quantile(window_, 0.5));
  };

  Sample& sample = samples.emplace_back(recent[place].sample);
  if (place + 1 >= recent_values) sample.shift = distance_from_median(place + 1 - recent_values, place + 1);
  if (!measures_.cadence) return;
  std::size_t first = place;
  while (first > 0 && recent[place].time - recent[first - 1].time <= reach_) --first;
  sample.spike = distance_from_median(first, recent.size());
}

bool Measurer::draws_sample() {
  const bool is_drawn = halvings_ == 0 || std::countr_zero(random_()) >= halvings_;
  samples_kept_ += is_drawn ? 1 : 0;
  return is_drawn;
}

void Measurer::halve_samples() {
  ++halvings_;
  const auto is_dropped = [this](const auto&) { return random_() % 2 == 0; };
  for (SeriesSamples& series : measures_.series) {
    for (std::vector<Sample>& samples : series.fields) samples_kept_ -= std::erase_if(samples, is_dropped);
    samples_kept_ -= std::erase_if(series.gaps, is_dropped) + std::erase_if(series.speeds, is_dropped);
  }
}

Measures Measurer::finish() && {
  for (std::size_t series = 0; series < states_.size(); ++series) {
    for (std::size_t field = 0; field < measures_.totals.size(); ++field) {
      History& history = states_[series].histories[field];
      if (!history.recent.empty()) history.recent.back().sample.run = history.run;
      while (history.first_waiting < history.recent.size())
        finish_first_waiting(history, measures_.series[series].fields[field]);
    }
  }
  return std::move(measures_);
}

}  // namespace infuse::suggest
