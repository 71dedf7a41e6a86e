#include "suggest/limits.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <numeric>

#include "syntax/units.hpp"

namespace infuse::suggest {
namespace {

/// A twentieth of the samples may be faults, or be all that is of interest.
constexpr double bulk_share = 0.95;

double power_of_ten_below(double size) { return std::pow(10, std::floor(std::log10(size))); }

bool holds_bulk_of(const std::optional<Limit>& range, const std::vector<double>& values) {
  if (!range) return false;
  const auto inside =
      std::ranges::count_if(values, [&](double value) { return range->low <= value && value <= range->high; });
  return static_cast<double>(inside) >= bulk_share * static_cast<double>(values.size());
}

}  // namespace

double quantile(std::span<double> values, double share) {
  assert(!values.empty());
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  const double fraction = position - std::floor(position);
  return fraction == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), fraction);
}

Limit Limit::united_with(const Limit& other) const {
  return {std::min(low, other.low),
          std::max(high, other.high),
          std::min(usual_low, other.usual_low),
          std::max(usual_high, other.usual_high),
          std::min(typical_low, other.typical_low),
          std::max(typical_high, other.typical_high)};
}

std::optional<Limit> size_limit(std::vector<double> sizes) {
  if (sizes.size() < least_samples) return std::nullopt;
  double usual = quantile(sizes, usual_share);

  // A sensor that mostly rests, as a rain gauge does, must still be allowed to move.
  std::erase(sizes, 0.0);
  if (sizes.empty()) return std::nullopt;
  const double typical = quantile(sizes, bulk_share);
  usual = std::max(usual, typical);
  return Limit{.high = margin * usual, .usual_high = usual, .typical_high = typical};
}

void drop_outliers(std::vector<double>& sizes) {
  std::ranges::sort(sizes);
  const auto moving = std::ranges::upper_bound(sizes, 0.0);
  const auto tail = moving + static_cast<std::ptrdiff_t>(bulk_share * static_cast<double>(sizes.end() - moving));

  // A sensor's resolution alone makes one size twice the one before it.
  const auto gap = std::adjacent_find(tail, sizes.end(), [](double size, double next) { return next > 2.5 * size; });
  if (gap != sizes.end()) sizes.erase(gap + 1, sizes.end());
}

std::optional<Limit> range_limit(std::vector<double> values) {
  if (values.size() < least_samples / 2) return std::nullopt;
  const double low = quantile(values, 1 - usual_share);
  const double high = quantile(values, usual_share);
  const double pad = (high - low) / 2;
  const Limit range{low - pad, high + pad, low, high, low - pad, high + pad};
  return range.width() > 0 && std::isfinite(2 * range.width()) ? std::optional{range} : std::nullopt;
}

bool predict_each_other(const std::vector<double>& earlier, const std::vector<double>& later) {
  return holds_bulk_of(range_limit(earlier), later) && holds_bulk_of(range_limit(later), earlier);
}

std::vector<std::vector<std::size_t>> group_alike(std::span<const Limit> limits, std::size_t most_groups) {
  assert(most_groups > 0);
  std::vector<std::size_t> order(limits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [limits](std::size_t place) { return limits[place].typical_high; });
  const auto width_of = [](const Limit& limit) { return limit.typical_high - limit.typical_low; };

  // A group spans at most so many times as much as any of its members.
  for (double slack = 3;; slack *= 1.5) {  // NOLINT(cert-flp30-c)
    std::vector<std::vector<std::size_t>> groups;
    Limit united;
    double narrowest = 0;
    for (const std::size_t place : order) {
      united = united.united_with(limits[place]);
      narrowest = std::min(narrowest, width_of(limits[place]));
      if (groups.empty() || width_of(united) > slack * narrowest) {
        groups.emplace_back();
        united = limits[place];
        narrowest = width_of(united);
      }
      groups.back().push_back(place);
    }
    if (groups.size() <= most_groups) return groups;
  }
}

double rounded_size(double size) {
  assert(size > 0);
  constexpr std::array steps{1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0};
  const double scale = power_of_ten_below(size);
  return scale *
         *std::ranges::min_element(steps, {}, [&](double step) { return std::abs(std::log(step * scale / size)); });
}

Limit rounded_range(Limit range) {
  const double unit = power_of_ten_below(range.width() / 10);
  range.low = unit * std::floor(range.low / unit);
  range.high = unit * std::ceil(range.high / unit);
  return range;
}

Duration rounded_duration(double seconds) {
  // It counts in a smaller unit until a whole number is within a tenth.
  for (const syntax::Unit& unit : syntax::units) {
    const double count = std::min(seconds, seconds_of(syntax::max_duration / 4)) / seconds_of(unit.size);
    const double whole = count < 20 ? std::round(count) : 5 * std::round(count / 5);
    if (std::abs(whole - count) <= count / 10) return static_cast<std::int64_t>(whole) * unit.size;
  }
  return Duration{std::max<std::int64_t>(std::llround(seconds * 1e6), 1)};
}

}  // namespace infuse::suggest
