// Many conjunctions, tested together: every `where` of a record type, or what is left of every rule behind one probe.
//
// The conditions form a trie, so those that routes have in common are tested once. Siblings that compare one term with
// different constants evaluate it once: equalities become a look-up, and thresholds a ladder that is climbed only as
// far as the value reaches. So a thousand rules that differ in a constant cost little more than one, until they fire.
#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "expr/test.hpp"
#include "expr/threshold.hpp"

namespace infuse::expr {

class ConditionTrie {
 public:
  struct Route {
    std::uint32_t exit;
    std::vector<language::Expr> conditions;
    std::vector<language::Expr> likely;  ///< More conditions, which nearly always hold and so are tested late.
  };

  ConditionTrie() = default;
  explicit ConditionTrie(std::vector<Route> routes);

  /// Calls `visit(exit)` for each route that the binding passes, until it returns true, and returns whether it did. An
  /// exit can come more than once.
  template <typename Visit>
  bool pass(const Scope& scope, const Visit& visit) const;

  /// The same for many elements as variable 0, a test at a time: `visit(exit, elements)`. It needs `room()` times their
  /// number of pointers at `free`.
  template <typename Visit>
  void sift(std::span<base::Element* const> elements, base::Element** free, Scope& scope, const Visit& visit) const;

  static constexpr std::size_t room() { return max_depth + 1; }

 private:
  /// Below this the rest of a route is one test, which keeps the recursion shallow.
  static constexpr std::size_t max_depth = 12;

  struct Branch;
  struct Case;

  struct Switch {
    Term subject;
    std::vector<std::vector<Case>> buckets;  // by the hash of the constant; their number is a power of two
  };

  struct Ladder {
    Term subject;
    std::partial_ordering passes;  // the value's order to a rung's constant; if not strict, equal passes too
    bool strict;
    std::vector<Case> rungs;  // the weakest first
  };

  using Routes = std::map<language::Expr, std::vector<Route>>;  // It is indexed by their next condition.

  ConditionTrie(std::vector<Route>&& routes, std::size_t depth);
  void add_table(const Threshold::Family& family, Routes&& members, std::size_t depth);

  template <typename Visit>
  [[gnu::noinline]] bool pass_fully(const Scope& scope, const Visit& visit) const;

  template <typename Visit>
  [[gnu::noinline]] bool pass_tables(const Scope& scope, const Visit& visit) const;

  std::vector<std::uint32_t> exits_;
  std::vector<Branch> branches_;
  bool only_branches_ = true;
  bool has_tables_ = false;
  std::vector<Switch> switches_;
  std::vector<Ladder> ladders_;
};

struct ConditionTrie::Branch {
  Test test;
  ConditionTrie then;
};

struct ConditionTrie::Case {
  Term constant;
  ConditionTrie then;
};

template <typename Visit>
[[gnu::always_inline]] inline bool ConditionTrie::pass(const Scope& scope, const Visit& visit) const {
  // Most bindings fail a first test, and that much is done in the caller's loop.
  if (!only_branches_) return pass_fully(scope, visit);
  for (const Branch& branch : branches_) {
    if (branch.test(scope) && branch.then.pass_fully(scope, visit)) return true;
  }
  return false;
}

template <typename Visit>
bool ConditionTrie::pass_fully(const Scope& scope, const Visit& visit) const {
  for (const std::uint32_t exit : exits_) {
    if (visit(exit)) return true;
  }
  for (const Branch& branch : branches_) {
    if (branch.test(scope) && branch.then.pass_fully(scope, visit)) return true;
  }
  return has_tables_ && pass_tables(scope, visit);
}

template <typename Visit>
void ConditionTrie::sift(std::span<base::Element* const> elements, base::Element** free, Scope& scope,
                         const Visit& visit) const {
  for (const std::uint32_t exit : exits_) visit(exit, elements);
  for (const Branch& branch : branches_) {
    const std::span<base::Element*> passing = branch.test.select(elements, free, scope);
    if (!passing.empty()) branch.then.sift(passing, free + passing.size(), scope, visit);
  }
  if (!has_tables_) return;
  for (base::Element* const& element : elements) {
    scope.bound[0] = element;
    pass_tables(scope, [&](std::uint32_t exit) {
      visit(exit, std::span{&element, 1});
      return false;
    });
  }
}

template <typename Visit>
bool ConditionTrie::pass_tables(const Scope& scope, const Visit& visit) const {
  for (const auto& [subject, buckets] : switches_) {
    const Value value = subject(scope);
    for (const auto& [constant, then] : buckets[base::hash(0, value) & (buckets.size() - 1)]) {
      if (base::equal(value, constant.constant()) && then.pass_fully(scope, visit)) return true;
    }
  }
  for (const auto& [subject, passes, strict, rungs] : ladders_) {
    const Value value = subject(scope);
    for (const auto& [constant, then] : rungs) {
      const std::partial_ordering order = base::compare(value, constant.constant());
      if (order != passes && (strict || order != 0)) break;
      if (then.pass_fully(scope, visit)) return true;
    }
  }
  return false;
}

}  // namespace infuse::expr
