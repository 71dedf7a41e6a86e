// The strongly connected components of a graph that is too large to store or to recurse through.
//
// Gabow's path-based search, in linear time: `open` holds the visited nodes that have no component yet, and `roots`
// the places in it where one may start. An edge back into `open` merges all that lie in between.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "adapt/model.hpp"

namespace infuse::adapt {

/// A number for each node, equal for two nodes when each can reach the other. `degree(node)` counts a node's edges,
/// and `follow(node, i)` gives the end of one, or nothing for an edge that is closed.
template <typename Degree, typename Follow>
Ids strong_components(Id nodes, const Degree& degree, const Follow& follow) {
  struct Visit {
    Id node;
    Id next_edge;
  };
  Ids label(nodes);  // 0 before the visit, then the place in `open` from 1, and finally a number above `nodes`
  Ids open;
  Ids roots;
  std::vector<Visit> path;
  Id component = nodes;
  const auto enter = [&](Id node) {
    open.push_back(node);
    roots.push_back(label[node] = static_cast<Id>(open.size()));
    path.push_back({node, 0});
  };
  for (Id start = 0; start < nodes; ++start) {
    if (label[start] == 0) enter(start);
    while (!path.empty()) {
      const Id node = path.back().node;
      if (path.back().next_edge < degree(node)) {
        const std::optional<Id> next = follow(node, path.back().next_edge++);
        if (next && label[*next] == 0) enter(*next);
        while (next && label[*next] < roots.back()) roots.pop_back();
        continue;
      }
      path.pop_back();
      if (label[node] != roots.back()) continue;
      ++component;
      for (; open.size() >= roots.back(); open.pop_back()) label[open.back()] = component;
      roots.pop_back();
    }
  }
  return label;
}

}  // namespace infuse::adapt
