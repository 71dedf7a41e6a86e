#include "adapt/symbolic/loops.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "adapt/methods/components.hpp"
#include "adapt/symbolic/sketch.hpp"

namespace infuse::adapt {
namespace {

/// What a sequence of firings demands of the assignment that it starts from and returns to (steps 2 and 3).
class Demands {
 public:
  Demands(const Model& model, const Encoding& encoding, const Ids& loop, const std::vector<const Guard*>& guards)
      : encoding_(encoding), firings_(loop.size()) {
    std::map<Id, bool> written;
    for (std::size_t i = 0; i < loop.size(); ++i) {
      firings_[i].guard = guards[i]->set;
      for (const Id variable : guards[i]->support) {
        uses_[variable].readers.push_back(i);
        if (written.contains(variable)) firings_[i].written_before.push_back({variable, written[variable]});
      }
      for (const auto [variable, value] : model.rule_of(loop[i]).action) written[variable] = value;
    }
    for (const auto& [variable, value] : written) uses_[variable].last_written = value;
    for (const auto& [variable, use] : uses_) {
      if (!use.readers.empty()) firings_[use.readers.back()].last_read.push_back(variable);
    }
  }

  /// An origin that meets them all, if there is one.
  [[nodiscard]] std::optional<Assignment> origin() const {
    const std::vector<bdd> stages = meet();
    if (stages.empty()) return std::nullopt;
    Assignment origin = encoding_.example(bddtrue);
    origin.apply(closing());
    // Going backwards, a variable is chosen at the last firing that reads it, and then held.
    for (std::size_t i = stages.size(); i-- > 0;) {
      const Ids& chosen = firings_[i].last_read;
      Ids fixed = encoding_.support(stages[i]);
      std::erase_if(fixed, [&](Id variable) { return has(chosen, variable); });
      origin = encoding_.nearest(encoding_.given(stages[i], origin.values_of(fixed)), origin);
    }
    return origin;
  }

  /// When there is no origin: variables that, with those already tracked, are enough to show it.
  Ids conflict(const Ids& tracked) && {
    Ids suspects;
    Ids harmless;
    for (const auto& [variable, use] : uses_) {
      if (has(tracked, variable)) continue;
      (use.readers.size() + (use.last_written ? 1 : 0) > 1 ? suspects : harmless).push_back(variable);
    }
    forget(harmless);
    Ids needed;
    narrow(suspects, needed);
    return needed;
  }

 private:
  struct Firing {
    bdd guard;
    Literals written_before;  // the values that it reads from earlier actions, and so not from the origin
    Ids last_read;            // the variables that no later firing reads
  };

  struct Use {
    std::vector<std::size_t> readers;
    std::optional<bool> last_written;
  };

  /// The loop closes only if the origin has the values that were written last.
  [[nodiscard]] Literals closing() const {
    Literals literals;
    for (const auto& [variable, use] : uses_) {
      if (use.last_written) literals.push_back({variable, *use.last_written});
    }
    return literals;
  }

  /// The demands up to each firing, without the variables that are done with; or nothing if they cannot be met.
  /// Their plain conjunction would multiply the sizes of guards that have nothing to do with each other.
  [[nodiscard]] std::vector<bdd> meet() const {
    const bdd closed = encoding_.cube(closing());
    std::vector<bdd> stages;
    bdd carried = bddtrue;
    for (const Firing& firing : firings_) {
      stages.push_back(carried & bdd_restrict(encoding_.given(firing.guard, firing.written_before), closed));
      if (is_empty(stages.back())) return {};
      carried = encoding_.exists(stages.back(), firing.last_read);
    }
    return stages;
  }

  void forget(std::span<const Id> variables) {
    std::map<std::size_t, Ids> by_reader;
    for (const Id variable : variables) {
      for (const std::size_t reader : uses_[variable].readers) by_reader[reader].push_back(variable);
    }
    for (const auto& [reader, read] : by_reader)
      firings_[reader].guard = encoding_.exists(firings_[reader].guard, read);
  }

  /// Forgets the suspects that the conflict survives without. Most are innocent, so they are tried by halves.
  void narrow(std::span<const Id> suspects, Ids& needed) {
    std::vector<bdd> before;
    before.reserve(firings_.size());
    for (const Firing& firing : firings_) before.push_back(firing.guard);
    forget(suspects);
    if (meet().empty()) return;
    for (std::size_t i = 0; i < before.size(); ++i) firings_[i].guard = before[i];
    if (suspects.size() == 1) return needed.push_back(suspects.front());
    narrow(suspects.first(suspects.size() / 2), needed);
    narrow(suspects.subspan(suspects.size() / 2), needed);
  }

  const Encoding& encoding_;
  std::vector<Firing> firings_;
  std::map<Id, Use> uses_;
};

}  // namespace

LoopSearch::LoopSearch(const Model& model, const Encoding& encoding, const std::vector<bdd>& leads)
    : model_(model), encoding_(encoding), guards_(leads.size()) {
  const Ids components = strong_components(
      model.states.size(), [&](Id state) { return model.states[state].exits.size(); },
      [&](Id state, Id edge) {
        const Id exit = model.states[state].exits[edge];
        return is_empty(leads[exit]) ? std::nullopt : std::optional{model.transitions[exit].target};
      });
  for (Id id = 0; id < leads.size(); ++id) {
    const bool can_return = components[model.transitions[id].source] == components[model.transitions[id].target];
    if (can_return) guards_[id] = {leads[id], encoding.support(leads[id])};
  }
}

std::optional<Loop> LoopSearch::find(Id first, const bdd& origins) const {
  if (is_empty(guards_[first].set) || is_empty(origins)) return std::nullopt;
  const Guard start{origins, encoding_.support(origins)};
  Ids tracked;
  while (auto loop = sketch_loop(model_, encoding_, guards_, tracked, first, start)) {
    std::vector<const Guard*> guards{&start};
    for (const Id transition : std::span{*loop}.subspan(1)) guards.push_back(&guards_[transition]);
    Demands demands{model_, encoding_, *loop, guards};
    if (auto origin = demands.origin()) return Loop{std::move(*origin), std::move(*loop)};
    std::ranges::copy(std::move(demands).conflict(tracked), std::back_inserter(tracked));
    make_set(tracked);
  }
  return std::nullopt;
}

void check_cycles(const Model& model, const Encoding& encoding, const std::vector<bdd>& leads, Findings& findings) {
  if (!findings.wants(Kind::cycle)) return;
  LoopSearch search{model, encoding, leads};
  std::vector<bool> reported(leads.size());
  for (Id first = 0; first < leads.size(); ++first) {
    if (reported[first]) continue;
    std::optional<Loop> loop = search.find(first, leads[first]);
    if (!loop) {
      search.rule_out(first);
      continue;
    }
    // One loop proves every transition on it.
    const Ids& transitions = loop->transitions;
    for (auto next = transitions.begin(); next != transitions.end(); ++next) {
      if (!reported[*next]) {
        Ids rotated(transitions.size());
        std::rotate_copy(transitions.begin(), next, transitions.end(), rotated.begin());
        findings.add_cycle(rotated, {loop->origin});
        reported[*next] = true;
      }
      loop->origin.apply(model.rule_of(*next).action);
    }
  }
}

}  // namespace infuse::adapt
