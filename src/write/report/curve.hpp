// The values of one field of one series, thinned so that no peak and no flag is lost from sight.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <infuse/flag.hpp>

#include "syntax/json.hpp"

namespace infuse::io {

class Curve {
 public:
  /// `thin` never leaves room for fewer.
  static constexpr std::size_t least_points = 16;

  struct Point {
    std::int64_t x;  ///< Milliseconds, or a position among the records.
    double y;        ///< NaN for a missing value.
    Flag flag = Flag::good;
  };

  /// The points may come in any order. One that comes again counts once, with its worse flag.
  void add(const Point& point) { points_.push_back(point); }

  [[nodiscard]] std::size_t size() const { return points_.size(); }

  /// Leaves at most so many points. Those near each focus and the newest stay as they are. The others are put into
  /// equal stretches, each of which keeps its lowest and its highest value, its worst flag, and one missing value.
  void thin(std::size_t most, std::span<const std::int64_t> focuses);

  /// It must have been thinned since the last point was added. Each `x` is given as the step from the one before it.
  [[nodiscard]] syntax::Json json() const;

 private:
  void put_in_order();
  [[nodiscard]] std::vector<bool> near_focuses(std::size_t most, std::span<const std::int64_t> focuses) const;

  /// It visits the places of the points that stand for each stretch of this width.
  void for_each_representative(std::int64_t width, const auto& visit) const;

  std::vector<Point> points_;
  std::int64_t stretch_ = 1;  // It only ever doubles, so each stretch is made of whole earlier ones.
  bool was_thinned_ = false;
};

}  // namespace infuse::io
