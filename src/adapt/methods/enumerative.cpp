// The enumerative method (thesis, 6.1): one bit for every rule of every state under every assignment.
//
// Configurations and firings make an explicit graph, and a rule is on a cycle exactly when one of its firings stays
// within a strongly connected component. Time and memory are linear in (states + transitions) × 2^variables.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "adapt/methods/components.hpp"
#include "adapt/methods/hazards.hpp"
#include "adapt/methods/matrix.hpp"
#include "adapt/methods/methods.hpp"

namespace infuse::adapt {
namespace {

constexpr Id max_cells_log2 = 27;

/// A configuration is a number: the state, followed by a bit for each variable.
class FiringGraph {
 public:
  FiringGraph(const Model& model, const Activation<Row>& activation)
      : model_(model), leads_(activation.leads), bits_(model.variables.size()) {
    constexpr Id between_beats = 1 << 16;
    TimeBudget::begin("looking for cycles");
    const auto degree = [this](Id from) {
      if (from % between_beats == 0) TimeBudget::check();
      return exits(from).size();
    };
    components_ = strong_components(model.states.size() << bits_, degree,
                                    [this](Id from, Id edge) { return fire(from, exits(from)[edge]); });
  }

  void report_cycles(const BitRows& rows, Findings& findings) const {
    for (Id transition = 0; transition < leads_.size(); ++transition) {
      TimeBudget::check();
      const Row& leads = leads_[transition];
      for (std::size_t bit = leads.find_first(); bit != Row::npos; bit = leads.find_next(bit)) {
        const Id origin = model_.transitions[transition].source << bits_ | static_cast<Id>(bit);
        if (components_[*fire(origin, transition)] != components_[origin]) continue;
        findings.add_cycle(shortest_loop(origin, transition), {rows.assignment_at(bit)});
        break;
      }
    }
  }

 private:
  [[nodiscard]] const Ids& exits(Id from) const { return model_.states[from >> bits_].exits; }

  [[nodiscard]] std::optional<Id> fire(Id from, Id transition) const {
    Id assignment = from & ((Id{1} << bits_) - 1);
    if (!leads_[transition][assignment]) return std::nullopt;
    for (const auto [variable, value] : model_.rule_of(transition).action) {
      assignment = value ? assignment | Id{1} << variable : assignment & ~(Id{1} << variable);
    }
    return model_.transitions[transition].target << bits_ | assignment;
  }

  [[nodiscard]] Ids shortest_loop(Id origin, Id first) const {
    struct Arrival {
      Id from;
      Id transition;
    };
    std::deque<Id> queue{*fire(origin, first)};
    std::unordered_map<Id, Arrival> arrivals{{queue.front(), {origin, first}}};
    for (; !arrivals.contains(origin); queue.pop_front()) {
      for (const Id exit : exits(queue.front())) {
        const auto next = fire(queue.front(), exit);
        if (next && arrivals.try_emplace(*next, Arrival{queue.front(), exit}).second) queue.push_back(*next);
      }
    }
    Ids loop;
    for (Id at = origin; loop.empty() || at != origin; at = arrivals.at(at).from) {
      loop.push_back(arrivals.at(at).transition);
    }
    std::ranges::reverse(loop);
    return loop;
  }

  const Model& model_;
  const std::vector<Row>& leads_;
  Id bits_;
  Ids components_;
};

}  // namespace

bool can_enumerate(const Model& model) {
  const std::size_t rows = model.states.size() + model.transitions.size();
  return model.variables.size() <= max_cells_log2 && rows <= std::size_t{1}
                                                                 << (max_cells_log2 - model.variables.size());
}

void verify_enumerative(const Model& model, const Options& options, Findings& findings) {
  BitRows rows{model};
  Everywhere<BitRows> scope{rows};
  const Activation<Row> activation = activation_of(model, rows);
  const Analysis<BitRows, Everywhere<BitRows>> analysis{model, rows, activation, scope, findings};
  check_rules(analysis);
  if (findings.wants(Kind::cycle)) FiringGraph{model, activation}.report_cycles(rows, findings);
  if (options.hazards) check_hazards(analysis);
}

}  // namespace infuse::adapt
