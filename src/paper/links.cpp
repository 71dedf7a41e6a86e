#include "paper/links.hpp"

#include <utility>

namespace infuse::paper {

using ops::Link;
using plan::Formula;

/// Appends `left` ⊗ `right`. Variables are numbered in the order written, so concatenation keeps a link sorted.
void LinkGenerator::append_product(std::span<const Link> left, std::span<const Link> right,
                                   std::vector<Link>& links) const {
  if (links.size() + left.size() * right.size() > max_links_) throw flood_;
  if (left.empty() || right.empty()) {
    const std::span<const Link> other = left.empty() ? right : left;
    links.insert(links.end(), other.begin(), other.end());
    return;
  }
  for (const Link& first : left) {
    for (const Link& second : right) {
      Link& link = links.emplace_back(first);
      link.insert(link.end(), second.begin(), second.end());
    }
  }
}

void LinkGenerator::generate(const Formula& formula, Node& node) const {
  if (!node.links_stale) return;
  node.links_stale = false;
  node.links.clear();
  if (formula.kind == Formula::Kind::forall) return generate_universal(formula, node);
  if (formula.kind == Formula::Kind::exists) return;
  for (std::size_t i = 0; i < formula.parts.size(); ++i) {
    Node& child = node.children[i];
    if (child.truth) continue;
    generate(formula.parts[i], child);
    // A false `and` unites its false parts' links, and a false `or` multiplies them.
    const std::vector<Link> factor =
        formula.kind == Formula::Kind::any ? std::exchange(node.links, {}) : std::vector<Link>{};
    append_product(factor, child.links, node.links);
  }
}

void LinkGenerator::generate_universal(const Formula& formula, Node& node) const {
  for (const base::Element* element : node.deciding) node.links.push_back({{formula.variable, element}});

  std::vector<std::size_t> false_branches;
  std::size_t stale = 0;
  for (std::size_t position = 0; position < node.children.size(); ++position) {
    if (node.children[position].truth) continue;
    false_branches.push_back(position);
    stale += node.children[position].links_stale ? 1 : 0;
  }
  const auto gen = [&](std::size_t begin, std::size_t end) {  // Figure 11
    for (std::size_t i = begin; i < end; ++i) generate(formula.parts.front(), node.children[false_branches[i]]);
  };
  constexpr double tests_per_branch = 8;  // a guess at what copying a branch's links costs
  if (points_.worth_forking({stale, tests_per_branch})) {
    points_.fork({false_branches.size(), tests_per_branch}, gen);
  } else {
    gen(0, false_branches.size());
  }
  for (const std::size_t position : false_branches) {
    const Link own{{formula.variable, members_[formula.variable]->elements()[position]}};
    append_product({&own, 1}, node.children[position].links, node.links);
  }
}

}  // namespace infuse::paper
