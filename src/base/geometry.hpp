#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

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

}  // namespace infuse::base
