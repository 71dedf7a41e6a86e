#include "plan/contexts.hpp"

#include <map>
#include <tuple>

namespace infuse::plan {

std::vector<std::uint32_t> shared_contexts(const language::Program& program, Steps steps) {
  std::map<std::tuple<const RecordInfo*, language::Window, language::Expr>, std::uint32_t> first;
  std::vector<std::uint32_t> shared;
  for (std::uint32_t number = 0; number < program.contexts.size(); ++number) {
    const ContextInfo& info = program.context_infos[number];
    const auto& [where, window] = program.contexts[number];
    const bool alone = info.managed || steps == Steps::change;
    shared.push_back(alone ? number : first.try_emplace({info.record, window, where}, number).first->second);
  }
  return shared;
}

language::Constraint over_shared(language::Constraint constraint, const std::vector<std::uint32_t>& shared) {
  for (language::Variable& variable : constraint.variables) variable.context = shared[variable.context];
  return constraint;
}

}  // namespace infuse::plan
