#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace infuse::base {

struct Point {
  double x;
  double y;
};

constexpr double earth_radius_meters = 6'371'008.8;

constexpr double radians(double degrees) { return degrees * (std::numbers::pi / 180); }

inline double distance(Point a, Point b) { return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)); }

/// The haversine formula; x is the longitude.
inline double meters(Point a, Point b) {
  const double north = std::sin((radians(b.y) - radians(a.y)) / 2), east = std::sin(radians(b.x - a.x) / 2);
  const double haversine = north * north + std::cos(radians(a.y)) * std::cos(radians(b.y)) * (east * east);
  return 2 * earth_radius_meters * std::asin(std::sqrt(std::clamp(haversine, 0.0, 1.0)));
}

/// The even-odd rule.
inline bool inside(Point p, std::span<const Point> corners) {
  bool odd = false;
  Point b = corners.back();
  for (const Point a : corners) {
    if ((a.y > p.y) != (b.y > p.y)) odd ^= a.x - (a.x - b.x) * (a.y - p.y) / (a.y - b.y) < p.x;
    b = a;
  }
  return odd;
}

/// A polygon with a bounding box, which settles most points.
class Polygon {
 public:
  explicit Polygon(std::vector<Point> corners) : corners_(std::move(corners)) {
    const auto [west, east] = std::ranges::minmax(corners_, {}, &Point::x);
    const auto [south, north] = std::ranges::minmax(corners_, {}, &Point::y);
    // A crossing is rounded, and so can lie just outside the corners' box.
    const double rounding = 1e-9 * (std::abs(west.x) + std::abs(east.x));
    low_ = {west.x - rounding, south.y};
    high_ = {east.x + rounding, north.y};
  }

  [[nodiscard]] bool contains(Point p) const {
    // One branch that is mostly false predicts better than four that are each a toss-up.
    return std::max(std::max(low_.x - p.x, p.x - high_.x), std::max(low_.y - p.y, p.y - high_.y)) <= 0 &&
           inside(p, corners_);
  }

 private:
  std::vector<Point> corners_;
  Point low_{};
  Point high_{};
};

}  // namespace infuse::base
