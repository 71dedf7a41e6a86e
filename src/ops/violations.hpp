#pragma once

#include <infuse/violation.hpp>

#include "ops/link.hpp"
#include "plan/plan.hpp"

namespace infuse::ops {

inline Violation violation_of(const LinkEvent& event, const Rules& rules) {
  using detail::Access;
  const language::Program& program = Access::program(rules);
  std::vector<Binding> bindings;
  bindings.reserve(event.link.size());
  for (const auto& [number, element] : event.link) {
    const language::Variable& variable = program.constraints[event.constraint].variables[number];
    bindings.push_back(
        {variable.name, program.context_infos[variable.context].name, Access::make<Record>(*element, rules)});
  }
  return Access::make<Violation>(rules, program.constraint_infos[event.constraint], std::move(bindings),
                                 event.readings);
}

}  // namespace infuse::ops
