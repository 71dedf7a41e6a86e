#include "write/report/curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>

namespace infuse::io {

using syntax::Json;

void Curve::put_in_order() {
  if (!std::ranges::is_sorted(points_, {}, &Point::x)) std::ranges::stable_sort(points_, {}, &Point::x);

  // Only so many points of one instant are searched for a repeat, since a whole file may have one time.
  constexpr std::size_t searched = 8;
  std::size_t kept = 0;
  for (const Point& point : points_) {
    const std::span earlier = std::span{points_}.first(kept).last(std::min(kept, searched));
    const auto same = std::ranges::find_if(
        earlier, [&point](const Point& other) { return other.x == point.x && other.y == point.y; });
    if (same == earlier.end()) {
      points_[kept++] = point;
    } else {
      same->flag = std::max(same->flag, point.flag);
    }
  }
  points_.resize(kept);
}

std::vector<bool> Curve::near_focuses(std::size_t most, std::span<const std::int64_t> focuses) const {
  constexpr std::size_t longest_reach = 30;
  std::vector<bool> is_near(points_.size());

  // They get half of the room. The newest points count as one more focus, since an alarm may yet be about them.
  focuses = focuses.last(std::min(focuses.size(), most / 2 - 1));
  const std::size_t reach = std::min(longest_reach, (most / 2 / (focuses.size() + 1) - 1) / 2);
  const auto keep_around = [&](std::size_t place) {
    for (std::size_t other = place - std::min(place, reach); other <= place + reach && other < points_.size(); ++other)
      is_near[other] = true;
  };
  for (const std::int64_t focus : focuses)
    keep_around(static_cast<std::size_t>(std::ranges::lower_bound(points_, focus, {}, &Point::x) - points_.begin()));
  keep_around(points_.size() - 1);
  return is_near;
}

void Curve::for_each_representative(std::int64_t width, const auto& visit) const {
  const int shift = std::countr_zero(static_cast<std::uint64_t>(width));
  for (std::size_t first = 0, end = 0; first < points_.size(); first = end) {
    std::size_t lowest = first;
    std::size_t highest = first;
    std::size_t worst = first;
    std::optional<std::size_t> missing;
    for (end = first; end < points_.size() && points_[end].x >> shift == points_[first].x >> shift; ++end) {
      const Point& point = points_[end];
      if (std::isnan(point.y)) {
        missing = missing.value_or(end);
        continue;
      }
      if (!(points_[lowest].y <= point.y)) lowest = end;
      if (!(points_[highest].y >= point.y)) highest = end;
      if (point.flag > points_[worst].flag) worst = end;
    }

    const bool needs_flag = points_[worst].flag > std::max(points_[lowest].flag, points_[highest].flag);
    visit(lowest);
    if (highest != lowest) visit(highest);
    if (needs_flag) visit(worst);
    if (missing && missing != lowest) visit(*missing);
  }
}

void Curve::thin(std::size_t most, std::span<const std::int64_t> focuses) {
  assert(most >= least_points);
  put_in_order();
  if (points_.size() <= most) return;
  was_thinned_ = true;

  std::vector<bool> is_kept = near_focuses(most, focuses);
  const std::size_t room = most - static_cast<std::size_t>(std::ranges::count(is_kept, true));
  for (std::size_t needed = SIZE_MAX; needed > room;) {
    needed = 0;
    for_each_representative(stretch_, [&needed](std::size_t) { ++needed; });
    if (needed > room) stretch_ *= 2;
  }
  for_each_representative(stretch_, [&is_kept](std::size_t place) { is_kept[place] = true; });

  std::vector<Point> kept;
  for (std::size_t place = 0; place < points_.size(); ++place) {
    if (is_kept[place]) kept.push_back(points_[place]);
  }
  points_ = std::move(kept);
}

Json Curve::json() const {
  Json steps = Json::array();
  Json values = Json::array();
  Json suspect = Json::array();
  Json failed = Json::array();
  for (std::size_t place = 0; place < points_.size(); ++place) {
    const Point& point = points_[place];
    steps.push(point.x - (place == 0 ? 0 : points_[place - 1].x));
    values.push(std::isnan(point.y) ? Json{} : Json::from_text(fmt::format("{:.9g}", point.y)));
    if (point.flag == Flag::suspect) suspect.push(place);
    if (point.flag == Flag::fail) failed.push(place);
  }
  return Json::object({{"x", steps}, {"y", values}, {"suspect", suspect}, {"fail", failed}, {"thinned", was_thinned_}});
}

}  // namespace infuse::io
