// The paper's ten techniques, as three choices: whether to reuse the runtime tree, whether to fork, and the schedule.
//
// These engines take any formula and know nothing of a predicate, so they visit every binding that the paper visits. A
// new element costs the product of the other nested contexts' sizes; without reuse, every task costs that of all.
#pragma once

#include <deque>

#include "schedule/arranger.hpp"
#include "tree/evaluator.hpp"
#include "tree/links.hpp"

namespace infuse::tree {

struct Technique {
  bool reuses_tree = true;
  data::Workers* workers = nullptr;  ///< Null for one that does not fork.
  Schedule schedule = Schedule::arranged;
};

class TreeEngine final : public data::ConstraintEngine, public schedule::LastCheck {
 public:
  TreeEngine(const language::Constraint& constraint, Technique technique, plan::Externs& externs);

  data::Work check(std::span<const data::Change> changes, std::vector<data::LinkEvent>& events) override;
  void standing(std::vector<data::Link>& links) const override;

  [[nodiscard]] bool was_present(std::uint32_t variable, const data::Change& removal) const override;
  [[nodiscard]] schedule::Branches branches(std::uint32_t variable, const data::Change& removal) const override;

 private:
  std::vector<const Members*> gather_members();
  void check_task(std::span<const data::Change> task, std::uint32_t last_step, std::vector<data::LinkEvent>& events);
  void evaluate();
  void report(std::uint32_t step, std::vector<data::LinkEvent>& events);

  plan::Shape shape_;
  bool reuses_tree_;
  bool built_ = false;
  std::deque<Members> contexts_;
  std::vector<const Members*> members_;  // by variable
  ConcurrentPoints points_;
  schedule::Arranger arranger_;
  Evaluator evaluator_;
  LinkGenerator generator_;
  plan::Scope scope_;
  Node root_;
  std::vector<data::Link> standing_;  // sorted
};

}  // namespace infuse::tree
