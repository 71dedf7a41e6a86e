// The globally symbolic method (thesis, 6.2 and Algorithms 5, 8, 11 and 14): states and rules are numbers in binary,
// and one diagram, enabled(state, rule, assignment), holds the whole machine. All the faults of a kind are then one
// more diagram, which is decoded into findings.
//
// The thesis puts the codes below two copies of the variables, where the diagram must remember the whole assignment
// before it learns which rule is asked about. Here they come first, and an action is a substitution rather than a
// second copy, so the size is at most the sum over the states. Cycles and hazards are searched as `local` does.
#include <bit>
#include <functional>
#include <memory>

#include "adapt/methods/hazards.hpp"
#include "adapt/methods/methods.hpp"
#include "adapt/symbolic/loops.hpp"

namespace infuse::adapt {
namespace {

int width_for(Id count) { return static_cast<int>(std::bit_width(count)); }

/// A number in consecutive levels, the highest bit first.
struct Code {
  int top;
  int width;

  [[nodiscard]] int bottom() const { return top + width; }
  [[nodiscard]] bool bit(Id number, int level) const { return (number >> (bottom() - 1 - level) & 1) != 0; }

  [[nodiscard]] bdd is(Id number) const {
    bdd cube = bddtrue;
    for (int level = bottom() - 1; level >= top; --level) {
      cube &= bit(number, level) ? bdd_ithvar(level) : bdd_nithvar(level);
    }
    return cube;
  }

  using Visitor = std::function<void(Id, const bdd&)>;

  /// Visits each number that occurs in a set whose first levels are this code, with what the set says about the rest.
  void decode(const bdd& set, const Visitor& visit, int done = 0, Id number = 0) const {
    if (is_empty(set)) return;
    if (done == width) return visit(number, set);
    const bool tested = !is_constant(set) && bdd_var(set) == top + done;
    decode(tested ? bdd_low(set) : set, visit, done + 1, 2 * number);
    decode(tested ? bdd_high(set) : set, visit, done + 1, 2 * number + 1);
  }
};

using Substitution = std::unique_ptr<bddPair, decltype(&bdd_freepair)>;
using GlobalAnalysis = Analysis<Encoding, Everywhere<Encoding>>;

class GlobalDiagram {
 public:
  explicit GlobalDiagram(const GlobalAnalysis& analysis)
      : analysis_(analysis),
        model_(analysis.model),
        state_{0, width_for(model_.states.size())},
        rule_{state_.bottom(), width_for(model_.rules.size())},
        other_{rule_.bottom(), rule_.width} {
    for (Id id = 0; id < model_.transitions.size(); ++id) {
      const Transition& transition = model_.transitions[id];
      const bdd in_source = state_.is(transition.source);
      enabled_ |= in_source & rule_.is(transition.rule) & analysis.activation.enabled[id];
      other_enabled_ |= in_source & other_.is(transition.rule) & analysis.activation.enabled[id];
      leads_ |= in_source & rule_.is(transition.rule) & analysis.activation.leads[id];
    }
  }

  void check() const {
    Findings& findings = analysis_.findings;
    if (findings.wants(Kind::nondeterminism)) report_pairs(Kind::nondeterminism, enabled_ & other_enabled_);
    if (findings.wants(Kind::race)) report_pairs(Kind::race, leads_ & bdd_veccompose(other_enabled_, firing().get()));
    for_each_rule(enabled_ - leads_, [this](Id state, Id rule, const bdd& examples) {
      analysis_.report({Kind::assumption_violation, state, {rule}}, examples);
    });

    std::vector<Findings::Use> uses;
    for (const Transition& transition : model_.transitions) {
      const bdd code = state_.is(transition.source) & rule_.is(transition.rule);
      uses.push_back({.enabled = !is_empty(enabled_ & code), .leads_somewhere = !is_empty(leads_ & code)});
    }
    findings.add_absences(uses, Everywhere<Encoding>::dead_rules);
  }

 private:
  /// The state and the variables after the coded rule fires, as functions of that rule and of the variables before.
  [[nodiscard]] Substitution firing() const {
    const VariableOrder& layout = analysis_.algebra.layout();
    std::map<int, bdd> values;
    for (int level = state_.top; level < state_.bottom(); ++level) values[level] = bddfalse;
    for (const Transition& transition : model_.transitions) {
      const bdd fires = rule_.is(transition.rule);
      for (int level = state_.top; level < state_.bottom(); ++level) {
        if (state_.bit(transition.target, level)) values[level] |= fires;
      }
      for (const auto [variable, value] : model_.rules[transition.rule].action) {
        const int level = layout.level_of[variable];
        bdd& next = values.try_emplace(level, bdd_ithvar(level)).first->second;
        next = value ? next | fires : next - fires;
      }
    }
    Substitution substitution{bdd_newpair(), bdd_freepair};
    for (const auto& [level, value] : values) bdd_setbddpair(substitution.get(), level, value);
    return substitution;
  }

  void for_each_rule(const bdd& set, const std::function<void(Id, Id, const bdd&)>& visit) const {
    state_.decode(set, [&](Id state, const bdd& of_state) {
      rule_.decode(of_state, [&](Id rule, const bdd& of_rule) { visit(state, rule, of_rule); });
    });
  }

  void report_pairs(Kind kind, const bdd& faults) const {
    for_each_rule(faults, [&](Id state, Id rule, const bdd& of_rule) {
      other_.decode(of_rule, [&](Id other, const bdd& examples) {
        if (kind == Kind::race || rule < other) analysis_.report({kind, state, {rule, other}}, examples);
      });
    });
  }

  const GlobalAnalysis& analysis_;
  const Model& model_;
  Code state_;
  Code rule_;
  Code other_;  // the second rule of a pair
  bdd enabled_;
  bdd other_enabled_;
  bdd leads_;
};

}  // namespace

int code_bits(const Model& model) { return width_for(model.states.size()) + 2 * width_for(model.rules.size()); }

void verify_global(const Model& model, const Options& options, Encoding& encoding, Findings& findings) {
  Everywhere<Encoding> scope{encoding};
  const Activation<bdd> activation = activation_of(model, encoding);
  const GlobalAnalysis analysis{model, encoding, activation, scope, findings};
  GlobalDiagram{analysis}.check();
  check_cycles(model, encoding, activation.leads, findings);
  if (options.hazards) check_hazards(analysis);
}

}  // namespace infuse::adapt
