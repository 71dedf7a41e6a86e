// Turns samples into round limits. The data may have faults of its own, so no limit rests on its extremes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <infuse/value.hpp>

namespace infuse::suggest {

/// A limit needs so many samples.
constexpr std::size_t least_samples = 50;

/// The usual size of something is that which this share of the samples stay within.
constexpr double usual_share = 0.995;

/// A limit is so many times the usual size.
constexpr double margin = 4;

/// A shift is measured over many values, so its usual size already has the slow changes in it.
constexpr double shift_margin = 3;

inline double seconds_of(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

/// It reorders the values, of which there must be some.
double quantile(std::span<double> values, double share);

/// What a test allows, and what most of the samples kept to. A limit on a size starts at 0.
struct Limit {
  double low = 0;
  double high = 0;
  double usual_low = 0;
  double usual_high = 0;

  /// Series are alike if these are. A few faults in one series do not move them.
  double typical_low = 0;
  double typical_high = 0;

  [[nodiscard]] double width() const { return high - low; }
  [[nodiscard]] Limit united_with(const Limit& other) const;
};

/// For sizes, which are never negative. It is nothing if there are too few, or if all are 0.
std::optional<Limit> size_limit(std::vector<double> sizes);

/// Removes the largest few sizes if they stand far apart from the rest.
void drop_outliers(std::vector<double>& sizes);

/// Nearly all the values, with half their span on each side. It is nothing if there are too few, or if they never vary.
std::optional<Limit> range_limit(std::vector<double> values);

/// Whether the range of each part holds for the other.
bool predict_each_other(const std::vector<double>& earlier, const std::vector<double>& later);

/// Puts limits that are alike into at most so many groups. It gives the places of each group's members.
std::vector<std::vector<std::size_t>> group_alike(std::span<const Limit> limits, std::size_t most_groups);

/// The nearest of 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6 and 8, times a power of ten.
double rounded_size(double size);

/// It moves both ends outwards, by a small part of the width.
Limit rounded_range(Limit range);

/// It has about two digits in its own unit, as `90s` and `15min` have.
Duration rounded_duration(double seconds);

}  // namespace infuse::suggest
