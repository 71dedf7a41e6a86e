// How close one record came to breaking a constraint, by trying every binding that has it. For `infuse why`.
#pragma once

#include <map>

#include "expr/clock.hpp"
#include "plan/clauses.hpp"
#include "plan/shape.hpp"
#include "reason/wording.hpp"

namespace infuse::diagnose {

/// Each context's elements, by arrival.
using Present = std::vector<std::map<std::uint64_t, const base::Element*>>;

class NearMiss final : expr::Aggregates {
 public:
  struct Attempt {
    std::size_t conditions_met = 0;
    std::vector<std::pair<std::uint32_t, base::SharedElement>> bindings;
    std::vector<std::string> findings;
    std::vector<std::pair<std::uint32_t, base::SharedElement>> witnesses;
    bool has_one_twice = false;
    bool premise_failed = false;
  };

  NearMiss(const language::Constraint& constraint, const language::Program& program, const Present& present);

  /// It is what `now` gives from here on.
  void set_clock(std::optional<Time> time) { clock_.set(time); }

  /// Improves `best` by the bindings that have the subject, and also the newcomer if there is one.
  void try_bindings(const base::Element* subject, const base::Element* newcomer, std::optional<Attempt>& best);

  /// Why the element does not satisfy a context's `where`, or nothing if it does.
  std::optional<std::string> fault_in_where(std::uint32_t context, const base::Element* element);

  /// It has given up some search as too long.
  [[nodiscard]] bool is_spent() const { return tests_left_ < 0; }

 private:
  /// A condition of a violation.
  struct Node {
    language::Op op;
    bool negated;
    bool premise;
    std::uint32_t variable;
    std::vector<Node> parts;
    std::optional<reason::WordedTest> test;
    std::string spelt;
  };

  struct Clause {
    std::vector<std::uint32_t> links;
    std::vector<Node> conditions;
  };

  Node build(const language::Expr& formula, const language::Constraint& constraint);
  Value value(std::uint32_t aggregate, expr::Scope& scope, std::string* room) override;
  [[nodiscard]] const auto& elements_of(std::uint32_t variable) const {
    return present_[constraint_.variables[variable].context];
  }
  bool holds(const Node& node);
  void explain(const Node& node, Attempt& attempt);
  void extend(const Clause& clause, language::Variables bound, std::optional<Attempt>& best);
  void judge(const Clause& clause, std::optional<Attempt>& best);

  const language::Constraint& constraint_;
  const language::Program& program_;
  const Present& present_;
  std::vector<plan::ShapedAggregate> aggregates_;
  std::vector<Clause> clauses_;
  expr::Clock clock_;
  expr::Scope scope_{nullptr, nullptr, this, &clock_};
  std::ptrdiff_t tests_left_ = 200'000'000;
};

}  // namespace infuse::diagnose
