#include "adapt/symbolic/buddy.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

// BuDDy's stack of intermediate results, two for each variable. It takes a slot before it has the value, and its
// collector then follows whatever malloc left there, so a new stack has to be cleared.
extern "C" int* bddrefstack;

// `bdd_done` frees these and goes on pointing to them, so the host's next `bdd_done` could free them again.
extern "C" int *bddvar2level, *bddlevel2var;

namespace infuse::adapt {
namespace {

constexpr int first_table_size = 1 << 15;
constexpr int least_table_size = 1 << 8;
constexpr int largest_budget = 1 << 28;  // BuDDy doubles its size in an int
constexpr int nodes_per_cache_entry = 4;
constexpr int least_free_percent = 50;
constexpr std::int64_t budgets_of_effort = 4;

std::mutex buddy_mutex;
int node_budget = 0;                    // guarded by buddy_mutex
std::vector<std::uint32_t> list_index;  // likewise; by node, and all zero between two walks

// The hooks leave through BuDDy's C frames, which own nothing. Were they to return, the operation would run to its
// end on wrong values, and that can take as long as the one that did not fit.
void on_error(int code) {
  if (code == BDD_MEMORY || code == BDD_NODENUM) throw OutOfNodes{};
  throw std::logic_error(std::string{"BuDDy: "} + bdd_errstring(code));
}

void on_collection(int starting, bddGbcStat* table) {
  if (starting == 0 && table->nodes - table->freenodes > node_budget) throw OutOfNodes{};
}

std::int64_t nodes_made() {
  bddStat statistics{};
  bdd_stats(&statistics);
  return statistics.produced;
}

}  // namespace

Buddy::Buddy(int variables, std::size_t max_nodes) : turn_(buddy_mutex) {
  if (bdd_isrunning() != 0) throw std::runtime_error("cannot verify while the application has BuDDy running");
  // A composition recurses twice over the variables, so unused ones are added to make room on the stack above.
  const int declared = 2 * variables + 1;
  const int nodes_of_variables = 2 * declared;
  const int budget = static_cast<int>(std::min<std::size_t>(max_nodes, largest_budget));
  const int table_size = std::clamp(budget, least_table_size, first_table_size) + nodes_of_variables;
  node_budget = budget + nodes_of_variables;

  bdd_error_hook(nullptr);
  if (bdd_init(table_size, table_size / nodes_per_cache_entry) != 0) throw OutOfNodes{};
  bdd_error_hook(nullptr);
  if (bdd_setvarnum(declared) != 0) throw OutOfNodes{};
  std::fill_n(bddrefstack, 2 * declared, 0);
  bdd_setcacheratio(nodes_per_cache_entry);
  bdd_setminfreenodes(least_free_percent);
  bdd_setmaxincrease(largest_budget);
  bdd_setmaxnodenum(std::max(node_budget + node_budget / 2, 2 * table_size));
  bdd_gbc_hook(on_collection);
  bdd_error_hook(on_error);
}

Buddy::~Buddy() {
  bdd_done();
  bddvar2level = bddlevel2var = nullptr;
  list_index = std::vector<std::uint32_t>{};
}

Effort::Effort() : limit_(nodes_made() + budgets_of_effort * node_budget) {}

void Effort::check() const {
  if (nodes_made() > limit_) throw OutOfNodes{};
}

Diagram::Diagram(const bdd& set) {
  list_index.resize(static_cast<std::size_t>(bdd_getallocnum()));
  const auto index_of = [](const bdd& node) -> std::uint32_t& {
    return list_index[static_cast<std::size_t>(node.id())];
  };
  const auto is_listed = [&](const bdd& node) { return is_empty(node) || index_of(node) != 0; };

  constexpr std::size_t usual_size = 64;
  nodes.reserve(usual_size);
  nodes.push_back({bddfalse, bdd_varnum()});
  nodes.push_back({bddtrue, bdd_varnum()});
  index_of(bddtrue) = 1;
  std::vector<bdd> path;
  path.reserve(usual_size);
  if (!is_listed(set)) path.push_back(set);
  while (!path.empty()) {
    const bdd low = bdd_low(path.back());
    const bdd high = bdd_high(path.back());
    if (is_listed(low) && is_listed(high)) {
      index_of(path.back()) = static_cast<std::uint32_t>(nodes.size());
      nodes.push_back({path.back(), bdd_var(path.back()), index_of(low), index_of(high)});
      path.pop_back();
    } else {
      path.push_back(is_listed(low) ? high : low);
    }
  }
  root = index_of(set);
  for (const Node& node : nodes) index_of(node.set) = 0;
}

}  // namespace infuse::adapt
