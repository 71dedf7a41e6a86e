#include "runtime/delivery.hpp"

#include <algorithm>

#include "base/access.hpp"
#include "plan/plan.hpp"

namespace infuse::runtime {
namespace {

using detail::Access;

template <typename Result>
void give(Result result, const std::function<void(const Result&)>& taker, std::vector<Result>& otherwise) {
  taker ? taker(result) : otherwise.push_back(std::move(result));
}

}  // namespace

Delivery::Delivery(const Rules& rules, const ops::Surroundings& surroundings)
    : rules_(rules),
      program_(Access::program(rules)),
      max_violations_(surroundings.max_violations),
      pulse_(surroundings.pulse) {
  for (const ConstraintInfo& constraint : rules.constraints()) counts_.push_back({constraint.name});
}

void Delivery::events(const store::Part& part, std::span<const ops::LinkEvent* const> events) {
  for (const ops::LinkEvent* event : events) {
    ++(event->raised ? counts_[event->constraint].raised : counts_[event->constraint].cleared);
    event->raised ? ++standing_ : --standing_;
  }
  if (standing_ > max_violations_) throw TooManyViolations{worst().name, max_violations_};
  for (const ops::LinkEvent* event : events) {
    pulse_.count();
    const auto& [step, constraint, raised, link] = *event;
    give(Event{raised ? Event::Kind::raised : Event::Kind::cleared, part.earlier_steps + step + 1,
               store::unless_unset(part.instants[step]), violation(constraint, link)},
         sink_.on_event, outcome_.events);
  }
}

void Delivery::refusals(std::vector<Refusal>& refusals) {
  for (Refusal& refusal : refusals) give(std::move(refusal), sink_.on_refusal, outcome_.refusals);
  refusals.clear();
}

void Delivery::errors(std::vector<PredicateError> errors) {
  for (PredicateError& error : errors) give(std::move(error), sink_.on_error, outcome_.errors);
}

Violation Delivery::violation(std::uint32_t constraint, const ops::Link& link) const {
  std::vector<Binding> bindings;
  bindings.reserve(link.size());
  for (const auto& [number, element] : link) {
    const language::Variable& variable = program_.constraints[constraint].variables[number];
    bindings.push_back(
        {variable.name, program_.context_infos[variable.context].name, Access::make<Record>(*element, rules_)});
  }
  return Access::make<Violation>(rules_, program_.constraint_infos[constraint], std::move(bindings));
}

const ConstraintStats& Delivery::worst() const {
  return *std::ranges::max_element(counts_, {},
                                   [](const ConstraintStats& counts) { return counts.raised - counts.cleared; });
}

}  // namespace infuse::runtime
