// The paper's ten techniques, as three choices: whether to reuse the runtime tree, whether to fork, and the schedule.
//
// These engines take any formula and know nothing of a predicate, so they visit every binding that the paper visits. A
// new element costs the product of the other nested contexts' sizes; without reuse, every task costs that of all.
#pragma once

#include <deque>

#include "ops/operator.hpp"
#include "paper/arranger.hpp"
#include "paper/evaluator.hpp"
#include "paper/links.hpp"

namespace infuse::paper {

struct Technique {
  bool reuses_tree = true;
  base::Workers* workers = nullptr;  ///< Null for one that does not fork.
  Schedule schedule = Schedule::arranged;
};

class TreeEngine final : public ops::Operator, public LastCheck, expr::Aggregates {
 public:
  TreeEngine(const plan::Shape& shape, std::uint32_t constraint, Technique technique,
             const ops::ExecutionContext& execution);

  void check(std::span<const window::Delta>& deltas, std::vector<ops::LinkEvent>& events, std::size_t enough) override;
  void standing(std::uint32_t constraint, std::vector<ops::LinkEvent>& events) override;

  /// How many steps have concerned it, and the checks that those were gathered into.
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] std::uint64_t tasks() const { return tasks_; }

  [[nodiscard]] bool was_present(std::uint32_t variable, const window::Delta& removal) const override;
  [[nodiscard]] Branches branches(std::uint32_t variable, const window::Delta& removal) const override;

 private:
  Value value(std::uint32_t aggregate, expr::Scope& scope, std::string* room) override;
  std::vector<const Members*> gather_members();
  void check_task(std::span<const window::Delta> task, std::uint32_t last_step, std::vector<ops::LinkEvent>& events);
  void evaluate();
  [[nodiscard]] ops::LinkEvent event_of(std::uint32_t step, bool raised, const ops::Link& link) const;
  void report(std::uint32_t step, std::vector<ops::LinkEvent>& events);

  const plan::Shape& shape_;
  std::uint32_t constraint_;
  bool reuses_tree_;
  bool built_ = false;
  std::deque<Members> contexts_;
  std::vector<const Members*> members_;  // It is indexed by variable.
  ConcurrentPoints points_;
  Arranger arranger_;
  Evaluator evaluator_;
  LinkGenerator generator_;
  base::CancellationPoll cancellation_;
  Scope scope_;
  Node root_;
  std::vector<ops::Link> standing_;  // sorted
  std::uint64_t steps_ = 0;
  std::uint64_t tasks_ = 0;
};

}  // namespace infuse::paper
