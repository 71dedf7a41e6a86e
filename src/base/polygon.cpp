#include "base/polygon.hpp"

#include <limits>
#include <utility>

namespace infuse::base {

Polygon::Polygon(std::vector<Point> corners) : corners_(std::move(corners)) {
  if (!fit(x_, &Point::x) || !fit(y_, &Point::y)) {
    x_ = y_ = {};
    cells_.fill(Cell::edge);
    return;
  }
  for (Point from = corners_.back(); const Point to : corners_) trace(std::exchange(from, to), to);
  // Cells side by side agree, unless an edge lies between.
  for (std::size_t at = 1; at < cells_.size(); ++at) {
    if (cells_[at] == Cell::edge) continue;
    const std::size_t row = at / size, column = at % size;
    const Point centre{x_.origin + (static_cast<double>(column) + 0.5) / x_.cells_per_unit,
                       y_.origin + (static_cast<double>(row) + 0.5) / y_.cells_per_unit};
    cells_[at] = cells_[at - 1] != Cell::edge ? cells_[at - 1] : inside(centre, corners_) ? Cell::in : Cell::out;
  }
}

Polygon::Box Polygon::surroundings() const {
  const auto place_of = [](const Scale& scale, double cells, double otherwise) {
    return scale.cells_per_unit == 0 ? otherwise : scale.origin + cells / scale.cells_per_unit;
  };
  constexpr double endless = std::numeric_limits<double>::infinity();
  return {{place_of(x_, 1, -endless), place_of(y_, 1, -endless)},
          {place_of(x_, size - 1, endless), place_of(y_, size - 1, endless)}};
}

/// False if rounding could move a crossing by a noticeable part of a cell.
bool Polygon::fit(Scale& scale, double Point::*coordinate) const {
  const auto [least, most] = std::ranges::minmax(corners_, {}, coordinate);
  const double low = least.*coordinate, high = most.*coordinate, magnitude = std::abs(low) + std::abs(high);
  if (!(high - low > 1e-11 * magnitude && magnitude > 1e-100 && magnitude < 1e100)) return false;
  scale.cells_per_unit = (size - 2 * border) / (high - low);
  scale.origin = low - border / scale.cells_per_unit;
  return true;
}

/// Marks the cells around points half a cell apart, which covers the edge and a margin.
void Polygon::trace(Point from, Point to) {
  constexpr double reach = 0.3;
  const Point start{x_.place(from.x), y_.place(from.y)}, end{x_.place(to.x), y_.place(to.y)};
  const int steps = 1 + static_cast<int>(2 * std::max(std::abs(end.x - start.x), std::abs(end.y - start.y)));
  for (int step = 0; step <= steps; ++step) {
    const double share = static_cast<double>(step) / steps, x = std::lerp(start.x, end.x, share),
                 y = std::lerp(start.y, end.y, share);
    for (const double row : {y - reach, y + reach}) {
      for (const double column : {x - reach, x + reach})
        cells_[static_cast<std::size_t>(row) * size + static_cast<std::size_t>(column)] = Cell::edge;
    }
  }
}

}  // namespace infuse::base
