#include "adapt/running/tracer.hpp"

#include <numeric>

#include "adapt/time_budget.hpp"

namespace infuse::adapt {

void Witness::follow(const Model& model, const Hop& hop) {
  example = hop.result;
  if (hop.verb == Step::Verb::fire) {
    reached.fire(hop.subject);
    trace.push_back({hop.verb, model.rule_of(hop.subject).name});
    return;
  }
  Step& step = trace.emplace_back(Step{hop.verb, model.sensors[hop.subject].name});
  for (const Id id : model.sensors[hop.subject].quantities) {
    const Quantity& quantity = model.quantities[id];
    const Cell cell = quantity.cell_in(example);
    if (cell != reached.cell(id)) reached.set(id, quantity.domain.typical(cell, quantity.initial));
    step.values.push_back(reached.named(id));
  }
}

std::size_t Tracer::answer_all() && {
  const std::size_t least_steps = answer_nearest_first();
  TimeBudget::begin("finding the other traces");
  std::size_t in_doubt = 0;
  for (const auto& [goal, answer] : questions_) {
    if (!answer) continue;
    const Witness witness = follow_route(goal);
    in_doubt += witness.trace.size() > least_steps ? 1 : 0;
    answer(witness);
  }
  return in_doubt;
}

std::size_t Tracer::answer_nearest_first() {
  const Model& model = dynamics_.model;
  std::multimap<Id, std::pair<Question*, std::size_t>> places_by_state;
  for (Question& question : questions_) {
    for (std::size_t i = 0; i < question.goal.places.size(); ++i) {
      places_by_state.emplace(question.goal.places[i].state, std::pair{&question, i});
    }
  }
  Ids sensors(model.sensors.size());
  std::iota(sensors.begin(), sensors.end(), 0);
  BreadthFirstSearch search{dynamics_, model.initial_state, model.initial_assignment, std::move(sensors),
                            BreadthFirstSearch::Firings::all};
  const Effort effort;
  const auto is_too_costly = [&] { return search.nodes() > max_nodes_ / 4 || effort.is_spent(); };
  for (std::size_t steps = 1, left = questions_.size();; ++steps) {
    for (const Id state : search.grown()) {
      for (auto [at, end] = places_by_state.equal_range(state); at != end; ++at) {
        const auto [question, index] = at->second;
        const Place& place = question->goal.places[index];
        if (!question->answer || is_empty(search.reached(state) & place.set)) continue;
        Witness witness{model};
        witness.place = index;
        for (const Hop& hop : search.way_to(place)) witness.follow(model, hop);
        std::exchange(question->answer, nullptr)(witness);
        --left;
      }
    }
    if (left == 0 || !search.spread(is_too_costly)) return steps;
  }
}

/// The demands of a long loop are too intricate to carry back along a route, so one member stands for them.
bdd Tracer::aim_of(const Goal& goal) const {
  constexpr int most_nodes = 1'000;
  if (bdd_nodecount(goal.arrival) <= most_nodes) return goal.arrival;
  const Model& model = dynamics_.model;
  bdd reached = dynamics_.after_reports(model.initial_state, dynamics_.only(model.initial_assignment));
  for (const Id transition : goal.route) {
    reached =
        dynamics_.after_reports(model.transitions[transition].target, dynamics_.after_firing(transition, reached));
  }
  return dynamics_.only(dynamics_.choose(reached & goal.arrival, model.initial_assignment));
}

Witness Tracer::follow_route(const Goal& goal) const {
  const Model& model = dynamics_.model;
  Route route = goal.route;
  std::vector<bdd> needed(route.size() + 1, aim_of(goal));  // before each firing, and at the end
  for (std::size_t i = route.size(); i-- > 0;) {
    const Id target = model.transitions[route[i]].target;
    needed[i] = dynamics_.before_firing(route[i], dynamics_.before_reports(target, needed[i + 1]));
  }
  std::ranges::copy(goal.sequel, std::back_inserter(route));
  Witness witness{model};
  const auto is_here = [&](const Place& place) {
    return place.state == witness.reached.state && dynamics_.contains(place.set, witness.example);
  };
  for (std::size_t i = 0;; ++i) {
    if (i < needed.size()) report_into(needed[i], witness);
    witness.place = static_cast<std::size_t>(std::ranges::find_if(goal.places, is_here) - goal.places.begin());
    if (witness.place < goal.places.size()) return witness;
    Hop firing{Step::Verb::fire, route.at(i), witness.example};
    firing.result.apply(model.rule_of(route[i]).action);
    witness.follow(model, firing);
  }
}

/// The sensors that the state does not heed go first, and need no search.
void Tracer::report_into(const bdd& set, Witness& witness) const {
  if (dynamics_.contains(set, witness.example)) return;
  const Id state = witness.reached.state;
  const Model& model = dynamics_.model;
  const Ids& heeded = dynamics_.sensors_in(state);
  const Assignment aim =
      dynamics_.choose(set & dynamics_.after_reports(state, dynamics_.only(witness.example)), witness.example);
  for (Id sensor = 0; sensor < model.sensors.size(); ++sensor) {
    if (has(heeded, sensor)) continue;
    Hop report{Step::Verb::report, sensor, witness.example};
    report.result.apply(aim.values_of(model.sensors[sensor].variables));
    if (report.result.true_variables() != witness.example.true_variables()) witness.follow(model, report);
  }
  BreadthFirstSearch search{dynamics_, state, witness.example, heeded, BreadthFirstSearch::Firings::none};
  while (is_empty(search.reached(state) & set)) search.spread();
  for (const Hop& hop : search.way_to({state, set})) witness.follow(model, hop);
}

}  // namespace infuse::adapt
