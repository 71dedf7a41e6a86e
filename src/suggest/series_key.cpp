#include "suggest/series_key.hpp"

#include <algorithm>
#include <unordered_map>

#include "suggest/limits.hpp"

namespace infuse::suggest {
namespace {

/// Calls `visit` with each row that follows another in its series, and returns the number of series.
std::size_t for_each_pair(const SeriesKey& key, std::span<const Row> rows, const auto& visit) {
  std::unordered_map<std::string, const Row*> newest;
  for (const Row& row : rows) {
    const Row*& before = newest[series_name(key, row)];
    if (before != nullptr) visit(*before, row);
    before = &row;
  }
  return newest.size();
}

/// How the rows look when they are split by one key.
struct Split {
  std::size_t series = 0;
  double tied_share = 0;  ///< So many of the rows have the time of the one before them.
  std::vector<double> mean_steps;
};

Split split_by(const SeriesKey& key, const Layout& layout, std::span<const Row> rows) {
  Split split{.mean_steps = std::vector<double>(layout.numbers.size())};
  std::vector<double> steps(layout.numbers.size());
  split.series = for_each_pair(key, rows, [&](const Row& before, const Row& row) {
    if (layout.time && before.time == row.time) split.tied_share += 1 / static_cast<double>(rows.size());
    for (std::size_t field = 0; field < steps.size(); ++field) {
      const double step = std::abs(row.numbers[field] - before.numbers[field]);
      if (!std::isfinite(step)) continue;
      split.mean_steps[field] += (step - split.mean_steps[field]) / ++steps[field];
    }
  });
  return split;
}

/// The mean over the fields of the logarithm of the factor by which their steps shrink.
double smoothing(const Split& coarse, const Split& fine, const Layout& layout) {
  double sum = 0;
  double fields = 0;
  for (std::size_t field = 0; field < layout.numbers.size(); ++field) {
    // A field that stops changing is a property of the key, or the key itself.
    if (coarse.mean_steps[field] == 0 || fine.mean_steps[field] == 0) continue;
    sum += std::log(coarse.mean_steps[field] / fine.mean_steps[field]);
    ++fields;
  }
  return fields == 0 ? 0 : sum / fields;
}

/// The candidate that improves the key most, if any is worth adding.
std::optional<std::size_t> best_addition(const SeriesKey& key, const Layout& layout, std::span<const Row> rows) {
  constexpr double least_gain = 0.3;
  constexpr double gain_of_a_telling_name = 0.5;
  constexpr double gain_of_ending_all_ties = 3;
  constexpr double many_ties = 0.1;
  constexpr std::size_t least_rows_for_each_series = 3;

  const Split present = split_by(key, layout, rows);
  std::optional<std::size_t> best;
  double best_gain = least_gain;
  for (std::size_t place = 0; place < layout.keys.size(); ++place) {
    const KeyCandidate& candidate = layout.keys[place];

    // A measurement in whole numbers also smooths the fields that go with it, so it must be needed to end ties.
    const bool needs_ties = !candidate.is_named_as_key && (candidate.holds_numbers || !key.empty());
    if (needs_ties && present.tied_share < many_ties) continue;
    SeriesKey longer = key;
    longer.push_back(place);
    const Split split = split_by(longer, layout, rows);
    if (split.series > 1 && split.series * least_rows_for_each_series > rows.size()) continue;

    const double gain = smoothing(present, split, layout) +
                        gain_of_ending_all_ties * (present.tied_share - split.tied_share) +
                        (candidate.is_named_as_key && key.empty() ? gain_of_a_telling_name : 0);
    if (gain <= best_gain) continue;
    best = place;
    best_gain = gain;
  }
  return best;
}

}  // namespace

std::string series_name(const SeriesKey& key, const Row& row) {
  std::string name;
  for (const std::size_t place : key) name.append(row.keys[place]).push_back('\0');
  return name;
}

SeriesKey find_series_key(const Layout& layout, std::span<const Row> rows) {
  constexpr std::size_t most_columns = 3;
  SeriesKey key;
  while (key.size() < most_columns) {
    const std::optional<std::size_t> addition = best_addition(key, layout, rows);
    if (!addition) break;
    key.push_back(*addition);
  }
  return key;
}

std::optional<Duration> find_cadence(const SeriesKey& key, std::span<const Row> rows) {
  std::vector<double> gaps;
  for_each_pair(key, rows, [&gaps](const Row& before, const Row& row) {
    if (row.time > before.time) gaps.push_back(seconds_of(row.time - before.time));
  });
  if (gaps.empty()) return std::nullopt;
  return rounded_duration(quantile(gaps, 0.5));
}

}  // namespace infuse::suggest
