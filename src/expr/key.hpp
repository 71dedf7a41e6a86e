// What an index groups by: some terms, and perhaps the cell of a grid in which a point lies.
//
// A key is computed into a few words, once for each record. Equal keys have equal words, and unequal ones nearly always
// have not, so whoever searches by them still tests what it finds.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "base/values.hpp"
#include "expr/term.hpp"

namespace infuse::expr {

enum class Metric : std::uint8_t { none, planar, great_circle };

struct KeyPlan {
  std::vector<language::Expr> terms;
  Metric metric = Metric::none;
  std::vector<language::Expr> point;  ///< Its two coordinates.
  double reach = 0;                   ///< How far a search goes from its point.

  auto operator<=>(const KeyPlan&) const = default;
};

/// No word is 0 once it has been computed. This one is for a key with a missing part, which equals nothing.
constexpr std::uint64_t no_group = 1;

/// Cells wider than a search's box, which therefore touches at most two on each axis.
///
/// For `meters` a place is a point in space, where the poles and the date line are nothing special, and a chord is
/// never longer than its arc. A place of so many degrees that rounding could put it anywhere is wild, and has NaN
/// there.
class Grid {
 public:
  /// After the group's word come the hash of the terms alone, and then the coordinates.
  static constexpr std::size_t terms_word = 1, coordinates_word = 2;

  Grid(Metric metric, double reach);

  [[nodiscard]] std::size_t dimensions() const { return dimensions_; }
  void place(double x, double y, std::uint64_t* words) const;

  [[nodiscard]] static bool is_wild(const std::uint64_t* words) { return std::isnan(coordinate(words, 0)); }

  template <std::size_t Dimensions>
  [[nodiscard]] bool in_reach(const std::uint64_t* a, const std::uint64_t* b) const {
    double furthest = 0;  // which passes over a NaN
    for (std::size_t axis = 0; axis < Dimensions; ++axis)
      furthest = std::max(furthest, std::abs(coordinate(a, axis) - coordinate(b, axis)));
    return furthest <= reach_;
  }

  /// The groups of the cells near a place that is not wild. Returns how many there are.
  template <std::size_t Dimensions>
  std::size_t near(const std::uint64_t* words, std::array<std::uint64_t, 9>& groups) const {
    std::array<std::uint64_t, Dimensions> first{}, last{};
    for (std::size_t axis = 0; axis < Dimensions; ++axis) {
      first[axis] = cell(coordinate(words, axis) - reach_);
      last[axis] = cell(coordinate(words, axis) + reach_);
    }
    // Every corner is written, and counted only if it is a cell of its own: a toss-up, which so takes no branch.
    std::size_t count = 0;
    for (std::size_t corner = 0; corner < 1 << Dimensions; ++corner) {
      std::uint64_t cells = words[terms_word], distinct = 1;
      for (std::size_t axis = 0; axis < Dimensions; ++axis) {
        const bool upper = (corner >> axis & 1) != 0;
        cells = extend(cells, upper ? last[axis] : first[axis]);
        distinct &= upper ? std::uint64_t{first[axis] != last[axis]} : 1;
      }
      groups[count] = group_of(cells);
      count += distinct;
    }
    if (Dimensions == 3) groups[count++] = group_of(words[terms_word]);  // the wild
    return count;
  }

 private:
  static double coordinate(const std::uint64_t* words, std::size_t axis) {
    return std::bit_cast<double>(words[coordinates_word + axis]);
  }

  /// Never falls as the coordinate rises, which is all that correctness needs. Far cells are merged.
  [[nodiscard]] std::uint64_t cell(double coordinate) const {
    constexpr double furthest = 0x1p40;
    return static_cast<std::int64_t>(std::clamp(coordinate * cells_per_unit_, -furthest, furthest) + furthest);
  }

  static std::uint64_t extend(std::uint64_t hash, std::uint64_t cell) { return hash * 0xFF51AFD7ED558CCD + cell; }
  static std::uint64_t group_of(std::uint64_t cells);

  std::size_t dimensions_;
  double reach_;
  double cells_per_unit_;
};

/// A hash as a group's word, which is neither 0 nor `no_group`. Tables use the low bits, and shards the high ones.
constexpr std::uint64_t as_group(std::uint64_t hash) { return hash | std::uint64_t{1} << 31; }

inline std::uint64_t Grid::group_of(std::uint64_t cells) { return as_group(base::mix(0, cells)); }

class Key {
 public:
  static constexpr std::size_t max_words = Grid::coordinates_word + 3;

  explicit Key(const KeyPlan& plan);

  [[nodiscard]] std::uint32_t words() const { return grid_ ? Grid::coordinates_word + grid_->dimensions() : 1; }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }
  [[nodiscard]] const std::optional<Grid>& grid() const { return grid_; }

  void compute(const Scope& scope, std::uint64_t* words) const {
    std::uint64_t hash = 0;
    words[0] = no_group;
    for (const Term& term : terms_) {
      const Value value = term(scope);
      if (value.missing()) return;
      hash = base::hash(hash, value);
    }
    if (!grid_) {
      words[0] = as_group(hash);
    } else if (const Value x = point_[0](scope), y = point_[1](scope); !x.missing() && !y.missing()) {
      words[Grid::terms_word] = hash;
      grid_->place(base::number(x), base::number(y), words);
    }
  }

 private:
  std::vector<Term> terms_;
  std::vector<Term> point_;
  std::optional<Grid> grid_;
};

}  // namespace infuse::expr
