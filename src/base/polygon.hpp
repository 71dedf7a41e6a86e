#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/geometry.hpp"

namespace infuse::base {

/// A polygon under a raster, which settles every point that is not near an edge with one look, however many corners
/// there are. It answers exactly as `inside` does.
class Polygon {
 public:
  explicit Polygon(std::vector<Point> corners);

  [[nodiscard]] bool contains(Point p) const {
    const Cell cell = cells_[y_.cell(p.y) * size + x_.cell(p.x)];
    if (cell == Cell::edge) [[unlikely]]
      return inside(p, corners_);
    return cell == Cell::in;
  }

  struct Box {
    Point low;
    Point high;
  };

  /// No point outside this box is inside.
  [[nodiscard]] Box surroundings() const;

 private:
  enum class Cell : std::uint8_t { out, in, edge };

  /// The outermost cells are clear of the polygon, and stand for all beyond them.
  static constexpr std::size_t size = 32, border = 2;

  struct Scale {
    double origin = 0;
    double cells_per_unit = 0;
    double first = 0, last = size - 1;  // With constants, GCC would clamp by branches.

    [[nodiscard]] double place(double coordinate) const { return (coordinate - origin) * cells_per_unit; }
    [[nodiscard]] std::size_t cell(double coordinate) const {
      return static_cast<std::uint32_t>(static_cast<std::int32_t>(std::min(std::max(place(coordinate), first), last)));
    }
  };

  bool fit(Scale& scale, double Point::*coordinate) const;
  void trace(Point from, Point to);

  std::vector<Point> corners_;
  Scale x_;
  Scale y_;
  std::array<Cell, size * size> cells_{};
};

}  // namespace infuse::base
