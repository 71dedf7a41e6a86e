// BuDDy, made fit for a library: it has one table for the whole process, prints, and exits on an error.
#pragma once

#include <bdd.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace infuse::adapt {

/// Thrown out of the operation that needs more nodes than the budget allows. If memory runs out first, it is
/// LimitError.
struct OutOfNodes {};

/// Holds BuDDy for one thread, from an empty table. It must outlive every `bdd`, and after an exception from BuDDy
/// is good for nothing but destruction.
class Buddy {
 public:
  Buddy(int variables, std::size_t max_nodes);
  ~Buddy();
  Buddy(const Buddy&) = delete;
  Buddy& operator=(const Buddy&) = delete;

 private:
  std::unique_lock<std::timed_mutex> turn_;
};

/// Bounds a search that could churn for hours without ever having many nodes in use at once.
class Effort {
 public:
  /// Unlike the other OutOfNodes, it leaves BuDDy sound.
  struct Spent : OutOfNodes {};

  /// Allows several budgets' worth of nodes to be made, or else so many.
  Effort();
  explicit Effort(std::int64_t nodes);

  [[nodiscard]] bool is_spent() const;
  /// Throws Spent if it is.
  void check() const;
  /// For a search that can churn among the nodes that exist: counts as if so many more had been made.
  void charge(std::int64_t nodes) { limit_ -= nodes; }

 private:
  std::int64_t limit_;
};

/// How many nodes may be in use at once.
std::int64_t budget_of_nodes();

inline bool is_empty(const bdd& set) { return set.id() == 0; }
inline bool is_constant(const bdd& set) { return set.id() <= 1; }

struct Node {
  bdd set;
  int level;  ///< The number of the variable that it tests; variables are never reordered.
  std::uint32_t low;
  std::uint32_t high;
};

/// A diagram as a list in which children come first and are named by index. False and true are always at 0 and 1.
struct Diagram {
  static constexpr std::uint32_t first_test = 2;

  explicit Diagram(const bdd& set);

  std::vector<Node> nodes;
  std::uint32_t root;
};

}  // namespace infuse::adapt
