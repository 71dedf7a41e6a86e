// The machine as a planning domain, and its faults as goals (thesis, 6.3), without numeric fluents.
//
// The state is a predicate (in-S), and the thesis's priority counter is (rank-K): the K-th priority among the rules of
// the current state. A rule fires at its rank; `pass` goes to the next rank when no rule of this one holds, and from
// the last to (stable), where the environment may move. Every firing and move goes back to rank 0. This keeps each
// precondition as small as the rules of one priority, which matters to planners that multiply disjunctions out.
//
// A cycle must come back to its assignment. `loop-S-R` fires R and stops the environment for good, and from then on
// (moved-V) tells whether V differs from its value before that firing.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "adapt/findings.hpp"
#include "adapt/methods/methods.hpp"
#include "adapt/output/pddl_terms.hpp"
#include "adapt/symbolic/environment.hpp"

namespace infuse::adapt {
namespace {

using pddl::all_of;
using pddl::Condition;
using Effects = std::vector<std::string>;

class Exporter {
 public:
  explicit Exporter(const Model& model)
      : model_(model),
        variables_(model),
        states_(pddl::distinct_names(model.states.names())),
        rules_(pddl::distinct_names(model.rules.names())),
        name_("machine-" + pddl::distinct_names({model.name}).front()) {
    const std::vector<bool> written = model.written();
    for (const Id variable : model.all_variables()) {
      if (written[variable]) written_.push_back(variable);
    }
  }

  std::vector<PddlFile> files(const std::vector<Move>& moves) && {
    files_.push_back({"domain.pddl"});
    for (const Move& move : moves) add_move(move);
    for (Id state = 0; state < model_.states.size(); ++state) add_state(state);
    files_.front().text = fmt::format(
        "(define (domain {})\n  (:requirements :strips :negative-preconditions :disjunctive-preconditions{})\n"
        "  (:predicates{})\n{})\n",
        name_, written_.empty() ? "" : " :conditional-effects", predicates(), actions_);
    return std::move(files_);
  }

 private:
  void add_move(const Move& move) {
    const auto [variable, value] = move.cause;
    Effects effects{"(not (stable))", rank(0)};
    for (const Literal& literal : move.effect) effects.push_back(variables_.literal(literal));
    add_action(fmt::format("{}-{}", value ? "set" : "clear", variables_.name(variable)),
               all_of({"(stable)", "(not (looping))", variables_.literal({variable, !value}),
                       variables_.stays_valid(true, move.effect)}),
               effects);
  }

  void add_state(Id state) {
    add_problem("reach-" + states_[state], "No plan means that the state is unreachable.", in(state));
    if (const auto& invariant = model_.states[state].invariant) {
      add_fault(Kind::invariant_violation, states_[state],
                all_of({in(state), "(stable)", variables_.is(false, *invariant)}));
    }
    auto ranks = model_.ranks(state);
    if (ranks.empty()) ranks.emplace_back();
    ranks_ = std::max(ranks_, ranks.size());
    for (std::size_t k = 0; k < ranks.size(); ++k) {
      std::vector<Condition> none_holds{in(state), rank(k)};
      for (std::size_t i = 0; i < ranks[k].size(); ++i) {
        none_holds.push_back(variables_.is(false, model_.rule_of(ranks[k][i]).condition));
        add_transition(ranks[k][i], k, ranks[k].subspan(i + 1));
      }
      add_action(fmt::format("pass-{}-rank-{}", states_[state], k), all_of(std::move(none_holds)),
                 {negated(rank(k)), k + 1 == ranks.size() ? "(stable)" : rank(k + 1)});
    }
  }

  void add_transition(Id id, std::size_t k, std::span<const Id> rivals) {
    const Transition& transition = model_.transitions[id];
    const Rule& rule = model_.rule_of(id);
    const Condition enabled = all_of({in(transition.source), rank(k), variables_.is(true, rule.condition)});
    const Condition leads = all_of({enabled, variables_.stays_valid(true, rule.action)});
    add_action("fire-" + name_of(id), leads, firing(id, k, false));
    add_action("loop-" + name_of(id), all_of({leads, "(not (looping))"}), firing(id, k, true));

    add_problem("enable-" + name_of(id), "No plan means that the rule is dead in the state.", enabled);
    for (const Id rival : rivals) {
      add_fault(Kind::nondeterminism, name_of(id, rival),
                all_of({enabled, variables_.is(true, model_.rule_of(rival).condition)}));
    }
    std::vector<Condition> not_outranked{leads};
    for (const std::span<const Id> following : model_.ranks(transition.target)) {
      const Condition so_far = all_of(not_outranked);
      for (const Id next : following) {
        const Formula& condition = model_.rule_of(next).condition;
        add_fault(Kind::race, name_of(id, next), all_of({so_far, variables_.is(true, condition, rule.action)}));
        not_outranked.push_back(variables_.is(false, condition, rule.action));
      }
    }
    std::vector<Condition> returned{began(id), in(transition.source)};
    for (const Id variable : written_) returned.push_back(negated(moved(variable)));
    add_fault(Kind::cycle, name_of(id), all_of(std::move(returned)));
    if (const Condition breaks = variables_.stays_valid(false, rule.action); breaks != pddl::never) {
      add_fault(Kind::assumption_violation, name_of(id), all_of({enabled, breaks}));
    }
  }

  [[nodiscard]] Effects firing(Id id, std::size_t k, bool begins_loop) const {
    const auto [rule, source, target] = model_.transitions[id];
    Effects effects;
    if (source != target) effects = {negated(in(source)), in(target)};
    if (k != 0) effects.insert(effects.end(), {negated(rank(k)), rank(0)});
    if (begins_loop) effects.insert(effects.end(), {"(looping)", began(id)});
    for (const auto [variable, value] : model_.rules[rule].action) {
      const std::string changes = variables_.literal({variable, !value});
      effects.push_back(variables_.literal({variable, value}));
      if (begins_loop) {
        effects.push_back(fmt::format("(when {} {})", changes, moved(variable)));
      } else {
        effects.push_back(fmt::format("(when (and (looping) {0} (not {1})) {1})", changes, moved(variable)));
        effects.push_back(fmt::format("(when (and {0} {1}) (not {1}))", changes, moved(variable)));
      }
    }
    return effects;
  }

  [[nodiscard]] std::string predicates() const {
    std::string text = " (never) (stable) (looping)";
    const auto declare = [&](const std::string& atom) { text += "\n    " + atom; };
    for (std::size_t k = 0; k < ranks_; ++k) declare(rank(k));
    for (Id state = 0; state < model_.states.size(); ++state) declare(in(state));
    for (const Id variable : model_.all_variables()) declare(variables_.literal({variable, true}));
    for (const Id variable : written_) declare(moved(variable));
    for (Id id = 0; id < model_.transitions.size(); ++id) declare(began(id));
    return text;
  }

  void add_action(const std::string& name, const Condition& precondition, const Effects& effects) {
    if (precondition == pddl::never || effects.empty()) return;
    actions_ += counted(fmt::format("  (:action {}\n    :parameters ()\n    :precondition {}\n    :effect (and {}))\n",
                                    name, precondition, fmt::join(effects, " ")));
  }

  void add_fault(Kind kind, const std::string& subject, const Condition& goal) {
    add_problem(fmt::format("{}-{}", adapt::name_of(kind), subject), "A plan shows the fault.", goal);
  }

  void add_problem(const std::string& name, std::string_view meaning, const Condition& goal) {
    std::string start = in(model_.initial_state) + ' ' + rank(0);
    for (const Id variable : model_.initial_assignment.true_variables())
      start += ' ' + variables_.literal({variable, true});
    files_.push_back({name + ".pddl",
                      counted(fmt::format("; {}\n(define (problem {})\n  (:domain {})\n  (:init {})\n  (:goal {}))\n",
                                          meaning, name, name_, start, goal))});
  }

  std::string counted(std::string text) {
    size_.add(sizeof(PddlFile) + text.size(), "export a smaller machine");
    return text;
  }

  [[nodiscard]] std::string name_of(Id transition) const {
    return states_[model_.transitions[transition].source] + '-' + rules_[model_.transitions[transition].rule];
  }
  [[nodiscard]] std::string name_of(Id transition, Id other) const {
    return name_of(transition) + '-' + rules_[model_.transitions[other].rule];
  }
  [[nodiscard]] std::string in(Id state) const { return fmt::format("(in-{})", states_[state]); }
  [[nodiscard]] std::string began(Id transition) const { return fmt::format("(began-{})", name_of(transition)); }
  [[nodiscard]] std::string moved(Id variable) const { return fmt::format("(moved-{})", variables_.name(variable)); }
  static std::string rank(std::size_t k) { return fmt::format("(rank-{})", k); }
  static std::string negated(const std::string& atom) { return fmt::format("(not {})", atom); }

  const Model& model_;
  pddl::Variables variables_;
  std::vector<std::string> states_;
  std::vector<std::string> rules_;
  std::string name_;
  Ids written_;
  std::size_t ranks_ = 0;
  std::string actions_;
  std::vector<PddlFile> files_;
  SizeLimit size_;
};

std::vector<Move> moves_of(const Model& model) {
  const std::size_t budget = Options{}.max_nodes;
  try {
    return moves_of(model, Encoding{model, budget, Encoding::Assumptions::touched});
  } catch (const OutOfNodes&) {
    throw LimitError(fmt::format("the assumptions need more than {} diagram nodes; link fewer variables", budget));
  }
}

}  // namespace

std::vector<PddlFile> to_pddl(const Machine& machine) {
  require_booleans(machine, "PDDL");
  const Model& model = model_of(machine);
  return Exporter{model}.files(moves_of(model));
}

}  // namespace infuse::adapt
