// Slots by a group's hash, and within the group by position. A search visits the cells that its box touches.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/geometry.hpp"
#include "base/values.hpp"
#include "ops/hash_index.hpp"

namespace infuse::ops {

template <std::size_t Dimensions>
class Grid {
 public:
  using Position = std::array<double, Dimensions>;

  /// Searches reach this far along each axis. A cell is wider than their box, so they visit at most two per axis.
  explicit Grid(double reach) : reach_(reach), cells_per_unit_(1 / std::clamp(cell_reaches * reach, 1e-9, 1e300)) {}

  void insert(Slot slot, std::uint64_t group, const Position& position) {
    for (const double coordinate : position) group = extend(group, cell(coordinate));
    cells_.insert(slot, base::mix(0, group), position);
  }

  void erase(Slot slot) { cells_.erase(slot); }

  template <typename Visit>
  bool find(std::uint64_t group, const Position& centre, Visit&& visit) const {
    return find_along<0>(group, centre, [&](Slot slot, const Position& position) {
      double furthest = 0;
      for (std::size_t axis = 0; axis < Dimensions; ++axis)
        furthest = std::max(furthest, std::abs(position[axis] - centre[axis]));
      return furthest <= reach_ && visit(slot);
    });
  }

  template <typename Visit>
  bool find_all(Visit&& visit) const {
    return cells_.find_all(visit);
  }

 private:
  static constexpr double cell_reaches = 4;

  /// Never falls as the coordinate rises, which is all that correctness needs. Far cells are merged.
  [[nodiscard]] std::int64_t cell(double coordinate) const {
    constexpr double furthest = 0x1p40;
    return static_cast<std::int64_t>(std::clamp(coordinate * cells_per_unit_, -furthest, furthest) + furthest);
  }

  static std::uint64_t extend(std::uint64_t hash, std::int64_t cell) {
    return hash * 0xFF51AFD7ED558CCD + static_cast<std::uint64_t>(cell);
  }

  template <std::size_t Axis, typename Visit>
  bool find_along(std::uint64_t hash, const Position& centre, const Visit& visit) const {
    if constexpr (Axis == Dimensions) {
      return cells_.find(base::mix(0, hash), visit);
    } else {
      const std::int64_t first = cell(centre[Axis] - reach_), last = cell(centre[Axis] + reach_);
      for (std::int64_t at = first; at <= last; ++at) {
        if (find_along<Axis + 1>(extend(hash, at), centre, visit)) return true;
      }
      return false;
    }
  }

  double reach_;
  double cells_per_unit_;
  HashIndex<Position> cells_;
};

/// For `distance`.
class PlanarIndex {
 public:
  /// A little more, for rounding and for squares that underflow. A greater distance than the cap overflows anyway.
  explicit PlanarIndex(double reach) : grid_(std::min(reach, 1e155) * (1 + 1e-9) + 1e-150) {}

  void insert(Slot slot, std::uint64_t group, base::Point at) { grid_.insert(slot, group, {at.x, at.y}); }
  void erase(Slot slot) { grid_.erase(slot); }

  template <typename Visit>
  bool find(std::uint64_t group, base::Point centre, Visit&& visit) const {
    return grid_.find(group, {centre.x, centre.y}, visit);
  }

 private:
  Grid<2> grid_;
};

/// For `meters`. Places are points in space, where the poles and the date line are nothing special, and a chord is
/// never longer than its arc.
class GreatCircleIndex {
 public:
  /// A metre more, for rounding: past a pole the haversine cancels, and is good to a few decimetres.
  explicit GreatCircleIndex(double meters) : grid_(std::min((meters + 1) / base::earth_radius_meters, 4.0)) {}

  void insert(Slot slot, std::uint64_t group, base::Point at) {
    if (is_wild(at)) return wild_.insert(slot, group);
    grid_.insert(slot, group, in_space(at));
  }

  void erase(Slot slot) {
    if (!wild_.erase(slot)) grid_.erase(slot);
  }

  template <typename Visit>
  bool find(std::uint64_t group, base::Point centre, Visit&& visit) const {
    if (wild_.find(group, [&](Slot slot, std::monostate) { return visit(slot); })) return true;
    return is_wild(centre) ? grid_.find_all(visit) : grid_.find(group, in_space(centre), visit);
  }

 private:
  /// So many degrees that rounding could put it anywhere.
  static bool is_wild(base::Point at) { return std::max(std::abs(at.x), std::abs(at.y)) > 1e6; }

  static Grid<3>::Position in_space(base::Point at) {
    const double longitude = base::radians(at.x), latitude = base::radians(at.y), ring = std::cos(latitude);
    return {ring * std::cos(longitude), ring * std::sin(longitude), std::sin(latitude)};
  }

  Grid<3> grid_;
  HashIndex<> wild_;
};

}  // namespace infuse::ops
