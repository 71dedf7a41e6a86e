#pragma once

#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "expr/test.hpp"
#include "ops/table.hpp"
#include "plan/join_plan.hpp"

namespace infuse::ops {

/// The elements that the variables stand for now, and their slots.
struct Cursor {
  plan::Scope scope;
  std::array<Slot, language::max_variables> slots{};

  void bind(std::uint32_t variable, Slot slot, const base::Element* element) {
    scope.bound[variable] = element;
    slots[variable] = slot;
  }
};

/// A test that is skipped when it has nothing to ask.
class Condition {
 public:
  Condition(const language::Expr& expr, const plan::QuantifierCompiler& blocks)
      : test_(expr == language::Expr{} ? plan::Test{} : plan::compile_test(expr, blocks)) {}

  bool operator()(const plan::Scope& scope) const { return !test_ || test_(scope); }

 private:
  plan::Test test_;
};

/// What a plan's names stand for in one engine.
struct Wiring {
  Cursor& cursor;
  std::function<Table&(std::uint32_t variable)> table;
  plan::QuantifierCompiler blocks;
};

/// A nested-loop join, in which each loop runs over what an index finds.
class Search {
 public:
  Search(const plan::SearchPlan& plan, const Wiring& wiring)
      : cursor_(&wiring.cursor), precondition_(plan.precondition, wiring.blocks) {
    for (const plan::StagePlan& planned : plan.stages) {
      Table& table = wiring.table(planned.variable);
      Stage& stage = stages_.emplace_back(Stage{planned.variable, &table, {planned.residual, wiring.blocks}});
      for (const plan::ProbePlan& probe : planned.probes) stage.probes.emplace_back(probe, table);
    }
  }

  /// Calls `match()` with each complete binding in the cursor until it returns true, and returns whether it did.
  template <typename Match>
  bool run(const Match& match) {
    return precondition_(cursor_->scope) && (stages_.empty() ? match() : run_from(stages_.data(), match));
  }

  bool finds_any() {
    return run([] { return true; });
  }

 private:
  struct Stage {
    std::uint32_t variable;
    const Table* table;
    Condition residual;
    std::vector<Probe> probes;
    std::vector<std::uint64_t> seen_in;  // by slot: several probes can find one element, which must count once
    std::uint64_t round = 0;

    bool is_repeat(Slot slot) {
      if (slot >= seen_in.size()) seen_in.resize(slot + 1);
      return std::exchange(seen_in[slot], round) == round;
    }
  };

  template <typename Match>
  bool run_from(Stage* stage, const Match& match) {
    const bool several = stage->probes.size() > 1;
    ++stage->round;
    const auto visit = [&](Slot slot) {
      if (several && stage->is_repeat(slot)) return false;
      cursor_->bind(stage->variable, slot, (*stage->table)[slot]);
      return stage->residual(cursor_->scope) && (stage == &stages_.back() ? match() : run_from(stage + 1, match));
    };
    for (const Probe& probe : stage->probes) {
      if (probe.find(cursor_->scope, visit)) return true;
    }
    return false;
  }

  Cursor* cursor_;
  Condition precondition_;
  std::vector<Stage> stages_;
};

}  // namespace infuse::ops
