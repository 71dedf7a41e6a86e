// Measures each series as the suggested tests will, and keeps a random sample of bounded size.
#pragma once

#include <cmath>
#include <deque>
#include <limits>
#include <random>
#include <unordered_map>

#include "suggest/series_key.hpp"

namespace infuse::suggest {

/// The test `shift` compares a value with the median of so many.
constexpr std::size_t recent_values = 30;

/// The test `spike` looks so many of the usual intervals to each side.
constexpr int spike_reach = 3;

/// One value, and the series terms that the tests take of it. A term that is missing is NaN.
struct Sample {
  double value;
  float step = NAN;
  float rate = NAN;
  float spike = NAN;  ///< The value less the median of those around it.
  float shift = NAN;  ///< The value less the median of the recent ones.
  float run = NAN;    ///< Only the last value of a run has its length.
};

/// The samples are in order of time.
struct SeriesSamples {
  std::vector<std::string> key;
  std::vector<std::vector<Sample>> fields;
  std::vector<float> gaps = {};    ///< These are seconds.
  std::vector<float> speeds = {};  ///< These are metres a second.
};

/// What is known of all of a field's values, and not just of a sample.
struct FieldTotals {
  std::uint64_t values = 0;
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

/// These are places in `Layout::numbers`.
struct Position {
  std::size_t longitude;
  std::size_t latitude;
};

struct Measures {
  SeriesKey key;
  std::optional<Duration> cadence;
  std::optional<Position> position;

  std::uint64_t rows = 0;
  Time first_time = {};
  Time last_time = {};
  std::vector<FieldTotals> totals = {};
  std::vector<SeriesSamples> series = {};
  bool has_more_series = false;  ///< Those past a limit were not measured.
};

class Measurer {
 public:
  Measurer(const Layout& layout, SeriesKey key, std::optional<Duration> cadence);

  /// The rows come in order of time.
  void add(const Row& row);
  Measures finish() &&;

 private:
  struct Recent {
    Time time;
    Sample sample;
    bool is_sampled;
  };

  /// The last values of one field of one series. Those from `first_waiting` on still need the values after them.
  struct History {
    std::vector<Recent> recent;
    std::size_t first_waiting = 0;
    float run = 0;
  };

  struct SeriesState {
    std::vector<History> histories;
    std::optional<Time> last_time = std::nullopt;
    double longitude = NAN;
    double latitude = NAN;
  };

  std::optional<std::size_t> series_of(const Row& row);
  void add_gap_and_speed(const Row& row, SeriesState& state, SeriesSamples& samples);
  void add_value(Time time, double value, History& history, std::vector<Sample>& samples);
  void finish_first_waiting(History& history, std::vector<Sample>& samples);
  bool draws_sample();
  void halve_samples();

  Measures measures_;
  Duration reach_;
  std::size_t max_series_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<SeriesState> states_;
  std::vector<double> window_;

  // The same data must give the same rules, so the seed is fixed.
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int halvings_ = 0;
  std::size_t samples_kept_ = 0;
};

}  // namespace infuse::suggest
