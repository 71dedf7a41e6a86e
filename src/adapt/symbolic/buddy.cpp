#include "adapt/symbolic/buddy.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <utility>

#include "adapt/time_budget.hpp"

// BuDDy's stack of intermediate results, two for each variable. It takes a slot before it has the value, and its
// collector then follows whatever malloc left there, so a new stack has to be cleared.
extern "C" int *bddrefstack, *bddrefstacktop;

// `bdd_done` frees these and goes on pointing to them, so the host's next `bdd_done` could free them again.
extern "C" int *bddvar2level, *bddlevel2var;

// The table of nodes.
extern "C" struct s_BddNode* bddnodes;

namespace infuse::adapt {
namespace {

constexpr int first_table_size = 1 << 15;
constexpr int least_table_size = 1 << 8;
constexpr int largest_budget = 1 << 28;  // BuDDy doubles its size in an int
constexpr int least_cache_size = 8;
constexpr int nodes_per_cache_entry = 4;
constexpr int least_free_percent = 50;
constexpr std::int64_t budgets_of_effort = 4;

std::timed_mutex buddy_mutex;
int node_budget = 0;                    // guarded by buddy_mutex
int hosts_free_percent = 0;             // likewise
std::vector<std::uint32_t> list_index;  // likewise; by node, and all zero between two walks

// The hooks leave through BuDDy's C frames, which own nothing. Were they to return, the operation would run to its
// end on wrong values, and that can take as long as the one that did not fit.
void on_error(int code) {
  if (code == BDD_NODENUM) throw OutOfNodes{};
  if (code == BDD_MEMORY)
    throw LimitError("memory ran out for the decision diagrams; a lower budget of nodes needs less");
  throw std::logic_error(std::string{"BuDDy: "} + bdd_errstring(code));
}

void on_collection(int starting, bddGbcStat* table) {
  if (starting == 0 && table->nodes - table->freenodes > node_budget) throw OutOfNodes{};
  TimeBudget::check();
}

void forget_freed_arrays() { bddvar2level = bddlevel2var = bddrefstacktop = nullptr; }

/// If `bdd_init` fails, its own cleaning frees a second time what the last `bdd_done` did. So the hook leaves before
/// that, and the caches, which are then lost, start tiny.
void start(int table_size) {
  forget_freed_arrays();
  bdd_error_hook(on_error);
  try {
    bdd_init(table_size, least_cache_size);
  } catch (...) {
    bdd_error_hook(nullptr);
    std::free(std::exchange(bddnodes, nullptr));
    throw;
  }
  bdd_error_hook(on_error);
}

/// `bdd_setvarnum` does not survive the failure of its allocations, so their room is tried first.
void require_room_for(int variables) {
  constexpr std::size_t ints_per_variable = 8;
  constexpr std::size_t padding = std::size_t{256} << 10;  // what malloc may ask of the system beyond that
  void* volatile room = std::malloc(static_cast<std::size_t>(variables) * ints_per_variable * sizeof(int) + padding);
  if (room == nullptr) on_error(BDD_MEMORY);
  std::free(room);
}

void stop() noexcept {
  bdd_error_hook(nullptr);
  // A cache that could not grow is gone, yet `bdd_done` would clear it, so all of them are made anew and tiny.
  bdd_setcacheratio(bdd_getallocnum() / least_cache_size);
  bdd_done();
  forget_freed_arrays();
  // That leaves one more freed array in reach of the host's next `bdd_init`, should it fail. A start forgets it.
  try {
    start(least_table_size);
    bdd_done();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no memory left to do better with
  }
}

std::int64_t nodes_made() {
  bddStat statistics{};
  bdd_stats(&statistics);
  return statistics.produced;
}

}  // namespace

Buddy::Buddy(int variables, std::size_t max_nodes) : turn_(buddy_mutex, std::defer_lock) {
  while (!turn_.try_lock_for(std::chrono::milliseconds{50})) TimeBudget::check();
  if (bdd_isrunning() != 0) throw std::runtime_error("cannot verify while the application has BuDDy running");
  // A composition recurses twice over the variables, so unused ones are added to make room on BuDDy's stack.
  const int declared = 2 * variables + 1;
  const int nodes_of_variables = 2 * declared;
  const int budget = static_cast<int>(std::min<std::size_t>(max_nodes, largest_budget));
  const int table_size = std::clamp(budget, least_table_size, first_table_size) + nodes_of_variables;
  node_budget = budget + nodes_of_variables;

  start(table_size);
  try {
    require_room_for(declared);
    bdd_setvarnum(declared);
    std::fill_n(bddrefstack, 2 * declared, 0);
    bdd_setcacheratio(nodes_per_cache_entry);
  } catch (...) {
    stop();
    throw;
  }
  hosts_free_percent = bdd_setminfreenodes(least_free_percent);
  bdd_setmaxincrease(largest_budget);
  bdd_setmaxnodenum(std::max(node_budget + node_budget / 2, 2 * table_size));
  bdd_gbc_hook(on_collection);
}

Buddy::~Buddy() {
  bdd_setminfreenodes(hosts_free_percent);
  list_index = std::vector<std::uint32_t>{};
  stop();
}

std::int64_t budget_of_nodes() { return node_budget; }

Effort::Effort() : Effort(budgets_of_effort * node_budget) {}

Effort::Effort(std::int64_t nodes) : limit_(nodes_made() + nodes) {}

bool Effort::is_spent() const { return nodes_made() > limit_; }

void Effort::check() const {
  TimeBudget::check();
  if (is_spent()) throw Spent{};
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
