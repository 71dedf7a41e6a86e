#include "index/r_tree.hpp"

#include <bit>
#include <numeric>

namespace infuse::index {

using base::Element;
using expr::lanes;
using expr::Range;

namespace {

Value coordinate(const plan::Axis& axis, const Element* element) {
  expr::Scope scope;
  scope.bound[0] = element;
  return axis.term(scope);
}

}  // namespace

RTree::Node::Node(std::size_t axes, bool leaf) : is_leaf(leaf), boxes(axes) {
  for (expr::Ranges& ranges : boxes) ranges.fill({});
}

std::size_t RTree::Node::lane_of(const Node* child) const {
  return static_cast<std::size_t>(std::ranges::find(children, child, &std::unique_ptr<Node>::get) - children.begin());
}

RTree::RTree(std::span<const plan::Axis> axes)
    : axes_(axes), ranks_(axes.size()), root_(std::make_unique<Node>(axes.size(), true)) {
  scales_.fill(1);
}

RTree::Box RTree::box_of(const Node& node) const {
  Box box;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    Range all;
    for (std::size_t lane = 0; lane < node.count; ++lane) all = all.with(node.boxes[axis][lane]);
    box[axis] = all;
  }
  return box;
}

/// In proportion to the chance that a search touches it.
double RTree::cost(const Box& box) const {
  double product = 1;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) product *= box[axis].extent() * scales_[axis] + 1;
  return product;
}

/// The one whose cost grows least, and of those the cheapest.
std::size_t RTree::best_lane(const Node& node, const Box& point) const {
  std::array<double, lanes> before, after;
  before.fill(1);
  after.fill(1);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const expr::Ranges& ranges = node.boxes[axis];
    const Range own = point[axis];
    const double scale = scales_[axis];
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      before[lane] *= ranges[lane].extent() * scale + 1;
      after[lane] *= ranges[lane].with(own).extent() * scale + 1;
    }
  }
  constexpr double tie_break = 1 - 1e-9;
  std::size_t best = 0;
  double least = expr::greatest;
  for (std::size_t lane = 0; lane < node.count; ++lane) {
    const double growth = after[lane] - before[lane] * tie_break;
    best = growth < least ? lane : best;
    least = std::min(least, growth);
  }
  return best;
}

void RTree::insert(const Element* element) {
  Box point;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const Value value = coordinate(axes_[axis], element);
    point[axis] = axes_[axis].ranked ? ranks_[axis].insert(value) : Range::of(value);
  }
  Node* node = root_.get();
  while (!node->is_leaf) {
    const std::size_t lane = best_lane(*node, point);
    for (std::size_t axis = 0; axis < axes_.size(); ++axis)
      node->boxes[axis].set(lane, node->boxes[axis][lane].with(point[axis]));
    node->newest[lane] = std::max(node->newest[lane], element->arrival);
    node = node->children[lane].get();
  }
  places_.insert(base::hash_of_address(element)).leaf = node;
  const std::size_t lane = node->count++;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) node->boxes[axis].set(lane, point[axis]);
  node->newest[lane] = element->arrival;
  node->elements[lane] = element;
  for (; node->count == lanes; node = node->parent) split(*node);
}

void RTree::erase(const Element* element) {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axes_[axis].ranked) ranks_[axis].erase(coordinate(axes_[axis], element));
  }
  Place& place = *places_.find(base::hash_of_address(element));
  Node* node = place.leaf;
  places_.erase(place);
  remove(*node, static_cast<std::size_t>(std::ranges::find(node->elements, element) - node->elements.begin()));
  while (Node* const parent = node->parent) {
    const std::size_t lane = parent->lane_of(node);
    if (node->count == 0) {
      remove(*parent, lane);
    } else if (!summarise(*node, lane)) {
      break;
    }
    node = parent;
  }
  while (!root_->is_leaf && root_->count == 1) {
    root_ = std::move(root_->children[0]);
    root_->parent = nullptr;
  }
}

/// Into its lane of its parent. Returns whether the box there changed.
bool RTree::summarise(const Node& child, std::size_t lane) {
  const Box box = box_of(child);
  bool changed = false;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    changed |= child.parent->boxes[axis][lane] != box[axis];
    child.parent->boxes[axis].set(lane, box[axis]);
  }
  return changed;
}

void RTree::move(Node& from, std::size_t lane, Node& to, std::size_t place) {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) to.boxes[axis].set(place, from.boxes[axis][lane]);
  to.newest[place] = from.newest[lane];
  if (from.is_leaf) {
    to.elements[place] = std::exchange(from.elements[lane], nullptr);
  } else {
    (to.children[place] = std::move(from.children[lane]))->parent = &to;
  }
}

void RTree::remove(Node& node, std::size_t lane) {
  node.elements[lane] = nullptr;
  node.children[lane].reset();
  if (lane != --node.count) move(node, node.count, node, lane);
}

/// A bit for each lane on one side of the cheapest cut across an axis. A cut may be uneven, to follow a gap.
std::uint32_t RTree::best_half(const Node& node) const {
  constexpr std::size_t fewest = lanes / 4;
  std::uint32_t best = (1U << lanes / 2) - 1;
  double least = expr::greatest;
  for (const expr::Ranges& along : node.boxes) {
    std::array<std::size_t, lanes> order{};
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t lane) {
      return std::pair{along.low[lane] / 2 + along.high[lane] / 2, node.newest[lane]};
    });
    const auto running_costs = [&](auto lane_at) {
      std::array<double, lanes> costs{};
      Box box;
      for (std::size_t i = 0; i < lanes - fewest; ++i) {
        for (std::size_t axis = 0; axis < axes_.size(); ++axis)
          box[axis] = box[axis].with(node.boxes[axis][lane_at[i]]);
        costs[i + 1] = cost(box) * static_cast<double>(i + 1);
      }
      return costs;
    };
    const std::array<double, lanes> before = running_costs(order.begin()), after = running_costs(order.rbegin());
    for (std::size_t cut = fewest; cut <= lanes - fewest; ++cut) {
      if (!(before[cut] + after[lanes - cut] < least)) continue;
      least = before[cut] + after[lanes - cut];
      best = 0;
      for (std::size_t i = cut; i < lanes; ++i) best |= 1U << order[i];
    }
  }
  return best;
}

void RTree::split(Node& node) {
  auto made = std::make_unique<Node>(axes_.size(), node.is_leaf);
  if (!node.parent) {
    auto root = std::make_unique<Node>(axes_.size(), false);
    node.parent = root.get();
    root->children[root->count++] = std::move(root_);
    root_ = std::move(root);
  }
  Node &parent = *node.parent, &sibling = *(parent.children[parent.count++] = std::move(made));
  sibling.parent = &parent;
  const std::uint32_t leaving = best_half(node);
  for (std::size_t lane = lanes; lane-- > 0;) {
    if ((leaving >> lane & 1) == 0) continue;
    if (node.is_leaf) places_.find(base::hash_of_address(node.elements[lane]))->leaf = &sibling;
    move(node, lane, sibling, sibling.count++);
    remove(node, lane);
  }
  for (const Node* half : {&node, &sibling}) {
    const std::size_t lane = parent.lane_of(half);
    summarise(*half, lane);
    parent.newest[lane] =
        *std::max_element(half->newest.begin(), half->newest.begin() + static_cast<std::ptrdiff_t>(half->count));
  }
}

void RTree::evaluate(const expr::BoxFilter& test, const expr::Scope& scope, Knowns& knowns) const {
  knowns.resize(test.knowns().size());
  for (std::size_t i = 0; const auto& [term, ranked_on] : test.knowns()) {
    knowns[i++].fill(ranked_on ? ranks_[*ranked_on].of(term(scope)) : Range::of(term(scope)));
  }
}

bool RTree::find(const expr::BoxFilter& test, const expr::Scope& scope, const Visitor& visit) {
  Knowns knowns = std::move(spare_knowns_);  // A visit may search this tree too.
  evaluate(test, scope, knowns);
  const bool stopped = find(*root_, test, knowns, visit);
  spare_knowns_ = std::move(knowns);
  return stopped;
}

// The newest first, since a witness is best that will stay longest.
bool RTree::find(const Node& node, const expr::BoxFilter& test, const Knowns& knowns, const Visitor& visit) {
  std::uint32_t open = test.may_hold(node.boxes.data(), knowns.data()) & ((1U << node.count) - 1);
  if (open == 0) return false;
  int lane = std::countr_zero(open);
  for (std::uint32_t rest = open & (open - 1); rest != 0; rest &= rest - 1) {
    if (node.newest[std::countr_zero(rest)] > node.newest[lane]) lane = std::countr_zero(rest);
  }
  for (; open != 0; open &= ~(1U << lane), lane = std::countr_zero(open) % static_cast<int>(lanes)) {
    if (node.is_leaf ? visit(node.elements[lane]) : find(*node.children[lane], test, knowns, visit)) return true;
  }
  return false;
}

/// How much of one axis the search cannot rule out, by cutting it into lanes and closing in on those that stay open.
std::optional<double> RTree::open_width(std::size_t axis, const Box& whole, const expr::BoxFilter& test,
                                        const Knowns& knowns) const {
  std::array<expr::Ranges, expr::BoxFilter::max_axes> boxes;
  for (std::size_t other = 0; other < axes_.size(); ++other) boxes[other].fill(whole[other]);
  Range stretch = whole[axis];
  for (int round = 0;; ++round) {
    const double step = stretch.high / lanes - stretch.low / lanes;
    const auto mark = [&](std::size_t lane) {
      return std::lerp(stretch.low, stretch.high, static_cast<double>(lane) / lanes);
    };
    for (std::size_t lane = 0; lane < lanes; ++lane) boxes[axis].set(lane, {mark(lane), mark(lane + 1)});
    const std::uint32_t open = test.may_hold(boxes.data(), knowns.data());
    if (open == 0 || !(step > 0)) return std::nullopt;
    const std::size_t first = std::countr_zero(open), end = std::bit_width(open);
    constexpr int max_rounds = 12;
    if (end - first > lanes / 4 || round == max_rounds) return step * std::popcount(open);
    stretch = {boxes[axis].low[first], boxes[axis].high[end - 1]};
  }
}

void RTree::learn(const expr::BoxFilter& test, const expr::Scope& scope) {
  evaluate(test, scope, spare_knowns_);
  const Box whole = box_of(*root_);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    double& width = widths_[axis];
    if (const std::optional<double> seen = open_width(axis, whole, test, spare_knowns_))
      width += (*seen - width) / (width == 0 ? 1 : 4);
    const double usable = width > 0 ? width : whole[axis].extent() / lanes;
    scales_[axis] = usable > 1e-300 && usable < 1e300 ? 1 / usable : 1;
  }
}

}  // namespace infuse::index
