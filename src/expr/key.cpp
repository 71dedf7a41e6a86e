#include "expr/key.hpp"

#include "base/geometry.hpp"

namespace infuse::expr {
namespace {

/// Wider cells take fewer looks, and narrower ones find fewer elements in vain. In space most cells are empty anyway.
double reaches_per_cell(Metric metric) { return metric == Metric::planar ? 4 : 2.25; }

double widened(Metric metric, double reach) {
  // A little more, for rounding and for squares that underflow. A greater distance than the cap overflows anyway.
  if (metric == Metric::planar) return std::min(reach, 1e155) * (1 + 1e-9) + 1e-150;
  // A metre more, for rounding: past a pole the haversine cancels, and is good to a few decimetres.
  return std::min((reach + 1) / base::earth_radius_meters, 4.0);
}

std::array<double, 3> in_space(double longitude, double latitude) {
  if (std::max(std::abs(longitude), std::abs(latitude)) > 1e6) return {NAN, NAN, NAN};
  const double east = base::radians(longitude), north = base::radians(latitude), ring = std::cos(north);
  return {ring * std::cos(east), ring * std::sin(east), std::sin(north)};
}

}  // namespace

Grid::Grid(Metric metric, double reach)
    : dimensions_(metric == Metric::planar ? 2 : 3),
      reach_(widened(metric, reach)),
      cells_per_unit_(1 / std::max(reaches_per_cell(metric) * reach_, 1e-9)) {}

void Grid::place(double x, double y, std::uint64_t* words) const {
  const std::array<double, 3> position = dimensions_ == 2 ? std::array{x, y, 0.0} : in_space(x, y);
  std::uint64_t cells = words[terms_word];
  for (std::size_t axis = 0; axis < dimensions_; ++axis) {
    words[coordinates_word + axis] = std::bit_cast<std::uint64_t>(position[axis]);
    if (!std::isnan(position[axis])) cells = extend(cells, cell(position[axis]));
  }
  words[0] = group_of(cells);
}

Key::Key(const KeyPlan& plan) : terms_(compile_terms(plan.terms)), point_(compile_terms(plan.point)) {
  if (plan.metric != Metric::none) grid_.emplace(plan.metric, plan.reach);
}

}  // namespace infuse::expr
