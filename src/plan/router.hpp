// Finds the contexts whose `where` a record satisfies.
//
// The conditions form a trie, so those that contexts have in common are tested once. Sibling conditions that compare
// one term with different constants become one look-up, and those that put one point in different polygons read it
// once.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/geometry.hpp"
#include "expr/term.hpp"
#include "expr/test.hpp"

namespace infuse::plan {

class Router {
 public:
  struct Route {
    std::uint32_t context;
    std::vector<language::Expr> conditions;  ///< Over variable 0.
  };

  explicit Router(std::vector<Route> routes, std::size_t depth = 0);

  /// Appends the contexts, in no particular order.
  void route(const Scope& scope, std::vector<std::uint32_t>& contexts) const {
    for (const std::uint32_t context : contexts_) contexts.push_back(context);
    if (!is_leaf_) route_further(scope, contexts);
  }

 private:
  struct Branch;
  struct Case;
  struct Area;
  struct Switch {
    Term subject;
    std::vector<std::vector<Case>> buckets;  // by the hash of the constant; their number is a power of two
  };

  struct Map {
    Term x;
    Term y;
    std::vector<Area> areas;
  };

  void add_switch(const language::Expr& subject, std::map<language::Expr, std::vector<Route>>&& cases,
                  std::size_t depth);

  void route_further(const Scope& scope, std::vector<std::uint32_t>& contexts) const;

  bool is_leaf_ = false;
  std::vector<std::uint32_t> contexts_;
  std::vector<Branch> branches_;
  std::vector<Switch> switches_;
  std::vector<Map> maps_;
};

struct Router::Branch {
  Test test;
  Router then;
};

struct Router::Area {
  base::Polygon polygon;
  Router then;
};

struct Router::Case {
  Term constant;
  Router then;
};

}  // namespace infuse::plan
