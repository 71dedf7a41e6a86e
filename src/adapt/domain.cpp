#include "adapt/domain.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace infuse::adapt {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <typename Item>
std::vector<Item> distinct(std::vector<Item> items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

}  // namespace

double successor(double number) { return std::nextafter(number, infinity); }

Domain::Domain(std::vector<double> cuts) : cuts_(distinct(std::move(cuts))) {}

Domain::Domain(std::vector<std::string> texts) : texts_(distinct(std::move(texts))) {}

Cell Domain::cell_of(const Scalar& value) const {
  if (const bool* truth = std::get_if<bool>(&value)) return *truth ? 1 : 0;
  if (const double* number = std::get_if<double>(&value)) {
    return static_cast<Cell>(std::ranges::upper_bound(cuts_, *number) - cuts_.begin());
  }
  const auto& text = std::get<std::string>(value);
  const auto place = std::ranges::lower_bound(texts_, text);
  return static_cast<Cell>((place != texts_.end() && *place == text ? place : texts_.end()) - texts_.begin());
}

Scalar Domain::typical(Cell cell, const Scalar& usual) const {
  if (is_boolean()) return cell != 0;
  if (texts_.empty()) return roundest(cell, std::get<double>(usual)).value;
  if (cell < texts_.size()) return texts_[cell];
  std::string other = "other";
  while (std::ranges::binary_search(texts_, other)) other += '_';
  return other;
}

std::vector<Cell> Domain::by_likelihood(const Scalar& usual) const {
  std::vector<Cell> cells(size());
  std::iota(cells.begin(), cells.end(), 0);
  if (cuts_.empty()) return cells;
  std::vector<std::pair<int, double>> oddities;
  oddities.reserve(cells.size());
  for (const Cell cell : cells) {
    const auto [places, value] = roundest(cell, std::get<double>(usual));
    oddities.emplace_back(places, std::abs(value - std::get<double>(usual)));
  }
  std::ranges::sort(cells, {}, [&](Cell cell) { return std::pair{oddities[cell], cell}; });
  return cells;
}

Domain::Decimal Domain::roundest(Cell cell, double usual) const {
  constexpr int most_places = 22;  // beyond it, a power of ten is not exact
  const double least = cell == 0 ? -infinity : cuts_[cell - 1];
  const double greatest = cell == cuts_.size() ? infinity : std::nextafter(cuts_[cell], -infinity);
  const double nearest = std::clamp(usual, least, greatest);
  double scale = 1;
  for (int places = 0; places <= most_places; ++places, scale *= 10) {
    for (const double offset : {0, 1, -1}) {
      const double value = (std::round(nearest * scale) + offset) / scale;
      if (std::isfinite(value) && value >= least && value <= greatest) return {places, value};
    }
  }
  return {most_places + 1, nearest};
}

}  // namespace infuse::adapt
