#include "adapt/symbolic/demands.hpp"

namespace infuse::adapt {

Demands::Demands(const LoopQuestion& question, const Ids& loop) : encoding_(question.encoding), firings_(loop.size()) {
  std::map<Id, bool> written;
  for (std::size_t i = 0; i < loop.size(); ++i) {
    const Guard& guard = i == 0 ? question.origins : question.guards[loop[i]];
    firings_[i].guard = guard.set;
    for (const Id variable : guard.support) {
      uses_[variable].readers.push_back(i);
      if (written.contains(variable)) firings_[i].written_before.push_back({variable, written[variable]});
    }
    for (const auto [variable, value] : question.model.rule_of(loop[i]).action) written[variable] = value;
  }
  for (const auto& [variable, value] : written) uses_[variable].last_written = value;
  for (const auto& [variable, use] : uses_) {
    if (!use.readers.empty()) firings_[use.readers.back()].last_read.push_back(variable);
  }
}

std::optional<Assignment> Demands::origin() const {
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

Ids Demands::conflict(const Ids& tracked) && {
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

/// The loop closes only if the origin has the values that were written last.
Literals Demands::closing() const {
  Literals literals;
  for (const auto& [variable, use] : uses_) {
    if (use.last_written) literals.push_back({variable, *use.last_written});
  }
  return literals;
}

/// The demands up to each firing, without the variables that are done with; or nothing if they cannot be met.
/// Their plain conjunction would multiply the sizes of guards that have nothing to do with each other.
std::vector<bdd> Demands::meet() const {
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

void Demands::forget(std::span<const Id> variables) {
  std::map<std::size_t, Ids> by_reader;
  for (const Id variable : variables) {
    for (const std::size_t reader : uses_[variable].readers) by_reader[reader].push_back(variable);
  }
  for (const auto& [reader, read] : by_reader) firings_[reader].guard = encoding_.exists(firings_[reader].guard, read);
}

/// Forgets the suspects that the conflict survives without. Most are innocent, so they are tried by halves.
void Demands::narrow(std::span<const Id> suspects, Ids& needed) {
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

}  // namespace infuse::adapt
