// An R-tree (Guttman, 1984) of points, searched by running a condition on its boxes.
//
// Nothing says in what units the axes are, or which of them a rule is choosy about. So the tree watches its searches:
// it measures how wide a stretch of each axis they cannot rule out, and makes its boxes thin where that is narrow. Two
// bands are thus used by what they find, whichever was written first.
//
// Invariant: a lane's box is the least that holds all below it. Nodes are never merged, and go when they are empty.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/hash_table.hpp"
#include "index/ranks.hpp"
#include "plan/network.hpp"

namespace infuse::index {

/// Returns true to stop the search.
using Visitor = std::function<bool(const base::Element*)>;

class RTree {
 public:
  explicit RTree(std::span<const plan::Axis> axes);

  void insert(const base::Element* element);
  void erase(const base::Element* element);

  /// Visits each element that may pass the test, the newer mostly first, and returns whether it was stopped.
  bool find(const expr::BoxFilter& test, const expr::Scope& scope, const Visitor& visit);

  /// Fits the boxes made from now on to searches like this one.
  void learn(const expr::BoxFilter& test, const expr::Scope& scope);

 private:
  using Box = std::array<expr::Range, expr::BoxFilter::max_axes>;
  using Knowns = std::vector<expr::Ranges>;

  struct Node {
    Node(std::size_t axes, bool leaf);
    [[nodiscard]] std::size_t lane_of(const Node* child) const;

    Node* parent = nullptr;
    std::size_t count = 0;
    bool is_leaf;
    std::vector<expr::Ranges> boxes;                  // by axis
    std::array<std::uint64_t, expr::lanes> newest{};  // No element below has a later arrival.
    std::array<const base::Element*, expr::lanes> elements{};
    std::array<std::unique_ptr<Node>, expr::lanes> children;
  };

  struct Place {
    Node* leaf = nullptr;
  };

  [[nodiscard]] Box box_of(const Node& node) const;
  [[nodiscard]] double cost(const Box& box) const;
  [[nodiscard]] std::size_t best_lane(const Node& node, const Box& point) const;
  bool summarise(const Node& child, std::size_t lane);
  void move(Node& from, std::size_t lane, Node& to, std::size_t place);
  void remove(Node& node, std::size_t lane);
  [[nodiscard]] std::uint32_t best_half(const Node& node) const;
  void split(Node& node);

  void evaluate(const expr::BoxFilter& test, const expr::Scope& scope, Knowns& knowns) const;
  static bool find(const Node& node, const expr::BoxFilter& test, const Knowns& knowns, const Visitor& visit);
  [[nodiscard]] std::optional<double> open_width(std::size_t axis, const Box& whole, const expr::BoxFilter& test,
                                                 const Knowns& knowns) const;

  std::span<const plan::Axis> axes_;
  std::vector<Ranks> ranks_;  // It is indexed by axis.
  std::unique_ptr<Node> root_;
  base::HashTable<Place> places_;
  std::array<double, expr::BoxFilter::max_axes> widths_{};  // 0 until a search has shown one
  std::array<double, expr::BoxFilter::max_axes> scales_{};
  Knowns spare_knowns_;
};

}  // namespace infuse::index
