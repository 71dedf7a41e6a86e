#pragma once

#include <functional>
#include <map>

#include "plan/network.hpp"
#include "plan/paths.hpp"

namespace infuse::plan {

/// Compiles paths into tries of probes, and gathers the indexes that those need.
class SearchBuilder {
 public:
  struct ProbeSpec {
    std::uint32_t index;
    expr::KeyPlan key;
    std::uint32_t stored_variable = 0;
    std::uint32_t stored_offset = 0;

    auto operator<=>(const ProbeSpec&) const = default;
  };

  /// Some tests, and then a look into indexes.
  struct Leg {
    std::vector<language::Expr> conditions;
    std::vector<language::Expr> keys;
    std::vector<ProbeSpec> probes;
    std::vector<expr::Axis> axes;

    auto operator<=>(const Leg&) const = default;
  };

  /// A path with its variables numbered as it binds them, and its indexes chosen. The last leg has no probes.
  struct Walk {
    std::uint32_t given;
    std::vector<Leg> legs;
    std::vector<language::Expr> boxes;  ///< Beside the legs.
    Goal goal;
  };

  /// What the names in a path stand for.
  struct Names {
    std::function<std::uint32_t(std::uint32_t variable, const expr::KeyPlan& key)> index;
    std::function<std::uint32_t(std::uint32_t variable, const expr::KeyPlan& key)> key_offset;
    std::function<language::Expr(language::Expr)> with_blocks;
  };

  explicit SearchBuilder(std::vector<IndexPlan>& indexes) : indexes_(indexes) {}

  /// The goal's variables are given as the path numbers them.
  static Walk walk(const Path& path, Goal goal, const Names& names);

  Fork merge(const std::vector<Walk>& walks);

 private:
  Fork fork(const std::vector<const Walk*>& walks, std::size_t leg);
  Stage stage(const std::vector<const Walk*>& walks, std::size_t leg);
  std::uint32_t tree(std::uint32_t index, const std::vector<expr::Axis>& axes);

  std::vector<IndexPlan>& indexes_;
  std::map<std::pair<std::uint32_t, std::vector<expr::Axis>>, std::uint32_t> trees_;
};

}  // namespace infuse::plan
