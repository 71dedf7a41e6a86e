#pragma once

#include <cmath>
#include <map>
#include <string>

#include "base/values.hpp"
#include "expr/ranges.hpp"

namespace infuse::index {

/// Doubles that stand for texts or huge ints on an axis, in the same order.
class Ranks {
 public:
  expr::Range insert(Value value) {
    if (value.missing()) return {};
    auto place = ranks_.lower_bound(value);
    if (place == ranks_.end() || Order{}(value, place->first)) {
      const auto [low, high] = gap_before(place);
      const double middle = (low + high) / 2;
      // A gap can be halved only so often. After that neighbours share a number, and cannot be told apart.
      const bool shared = middle == low || middle == high;
      if (shared) (middle == low ? std::prev(place) : place)->second.shared = true;
      place = ranks_.emplace_hint(place, value, Rank{middle, 0, shared});
    }
    ++place->second.uses;
    return {place->second.number, place->second.number};
  }

  void erase(Value value) {
    if (value.missing()) return;
    if (const auto place = ranks_.find(value); --place->second.uses == 0) ranks_.erase(place);
  }

  /// What compares with the numbers as the value does with their values.
  [[nodiscard]] expr::Range of(Value value) const {
    if (value.missing()) return {};
    const auto place = ranks_.lower_bound(value);
    const bool present = place != ranks_.end() && !Order{}(value, place->first);
    const auto [low, high] = gap_before(place);
    const double number = present ? place->second.number : (low + high) / 2;
    const bool exact = present ? !place->second.shared : low < number && number < high;
    return exact ? expr::Range{number, number}
                 : expr::Range{std::nextafter(number, -expr::greatest), std::nextafter(number, expr::greatest)};
  }

 private:
  struct Rank {
    double number;
    std::size_t uses;
    bool shared;
  };

  struct Order {
    using is_transparent = void;
    static Value plain(Value value) { return value; }
    static Value plain(const base::OwnedValue& owned) { return owned.get(); }
    bool operator()(const auto& a, const auto& b) const { return base::compare(plain(a), plain(b)) < 0; }
  };

  using Map = std::map<base::OwnedValue, Rank, Order>;

  [[nodiscard]] std::pair<double, double> gap_before(Map::const_iterator place) const {
    if (ranks_.empty()) return {0, 2};
    const double low = place == ranks_.begin() ? place->second.number - 2 : std::prev(place)->second.number;
    return {low, place == ranks_.end() ? low + 2 : place->second.number};
  }

  Map ranks_;
};

}  // namespace infuse::index
