// The paper's ten techniques, as three choices: whether to reuse the runtime tree, whether to fork, and the schedule.
//
// These engines take any formula and know nothing of a predicate, so they visit every binding that the paper visits. A
// new element costs the product of the other nested contexts' sizes; without reuse, every task costs that of all.
#pragma once

#include <deque>

#include "paper/arranger.hpp"
#include "paper/evaluator.hpp"
#include "paper/links.hpp"

namespace infuse::paper {

struct Technique {
  bool reuses_tree = true;
  base::Workers* workers = nullptr;  ///< Null for one that does not fork.
  Schedule schedule = Schedule::arranged;
};

class TreeEngine final : public base::ConstraintEngine, public LastCheck {
 public:
  TreeEngine(const language::Constraint& constraint, Technique technique, plan::Externs& externs);

  base::Work check(std::span<const base::Change> changes, std::vector<base::LinkEvent>& events) override;
  void standing(std::vector<base::Link>& links) const override;

  [[nodiscard]] bool was_present(std::uint32_t variable, const base::Change& removal) const override;
  [[nodiscard]] Branches branches(std::uint32_t variable, const base::Change& removal) const override;

 private:
  std::vector<const Members*> gather_members();
  void check_task(std::span<const base::Change> task, std::uint32_t last_step, std::vector<base::LinkEvent>& events);
  void evaluate();
  void report(std::uint32_t step, std::vector<base::LinkEvent>& events);

  plan::Shape shape_;
  bool reuses_tree_;
  bool built_ = false;
  std::deque<Members> contexts_;
  std::vector<const Members*> members_;  // by variable
  ConcurrentPoints points_;
  Arranger arranger_;
  Evaluator evaluator_;
  LinkGenerator generator_;
  plan::Scope scope_;
  Node root_;
  std::vector<base::Link> standing_;  // sorted
};

}  // namespace infuse::paper
