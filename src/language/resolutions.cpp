#include "language/resolutions.hpp"

#include "language/typing.hpp"

namespace infuse::language {
namespace {

using Policy = Resolution::Policy;

constexpr std::pair<std::string_view, Policy> policies[]{
    {"latest", Policy::latest}, {"all", Policy::all}, {"worst", Policy::worst}};

/// Whether it can drop some other record while one is being pushed.
bool drops_others_in_a_push(const Resolution& resolution, const Program& program) {
  const Constraint& constraint = program.constraints[resolution.constraint];
  if (resolution.policy == Policy::latest && is_momentary(constraint, program)) return false;
  return std::ranges::any_of(listed(resolution.victims), [&](std::uint32_t variable) {
    const std::uint32_t context = constraint.variables[variable].context;
    return resolution.policy == Policy::worst ? !program.holds[program.type_of(context)]
                                              : !program.contexts[context].window.momentary;
  });
}

}  // namespace

void add_resolution(const Declaration& declaration, std::uint32_t constraint, Program& program,
                    syntax::Report& report) {
  Constraint& resolved = program.constraints[constraint];
  Resolution resolution{constraint, Policy::manual};
  std::vector<std::string_view> choices;
  for (const auto& [word, policy] : policies) {
    choices.push_back(word);
    if (declaration.victim && declaration.victim->text == word) resolution = {constraint, policy, links_of(resolved)};
    if (std::ranges::count(resolved.variables, word, &Variable::name) > 0) {
      report.error(declaration.name.offset,
                   fmt::format("this constraint has a variable '{}', which is the name of a policy; rename it", word));
    }
  }
  if (declaration.victim && resolution.policy == Policy::manual) {
    for (std::uint32_t number = 0; const Variable& variable : resolved.variables) {
      choices.push_back(variable.name);
      if (variable.name == declaration.victim->text) resolution.victims |= only(number);
      ++number;
    }
    if (resolution.victims == 0) {
      report.error(declaration.victim->offset,
                   fmt::format("expected 'latest', 'all', 'worst' or a variable of {}{}", declaration.name.text,
                               syntax::did_you_mean(declaration.victim->text, choices)));
    }
    resolution = {constraint, Policy::variable, resolution.victims & links_of(resolved)};
  }
  resolved.resolution = program.resolutions.size();
  program.resolutions.push_back(resolution);
}

void add_hold(const Declaration& declaration, std::uint32_t type, Symbols& symbols, syntax::Report& report) {
  Program& program = symbols.program;
  program.holds[type] = Typing{symbols, report}.age(*declaration.formula, program.records[type], "a hold");
}

void add_views(Program& program) {
  program.first_view = static_cast<std::uint32_t>(program.contexts.size());
  program.drops_others_in_a_push = std::ranges::any_of(
      program.resolutions, [&](const Resolution& resolution) { return drops_others_in_a_push(resolution, program); });
  for (std::uint32_t context = 0; context < program.first_view && !program.resolutions.empty(); ++context) {
    program.context_infos.push_back(program.context_infos[context]);
    program.contexts.push_back({.window = program.contexts[context].window});
    program.contexts.back().where = program.contexts[context].where;
  }
}

Constraint with_views(Constraint constraint, const Program& program) {
  for (Variable& variable : constraint.variables)
    variable.context += constraint.resolution && !variable.aggregated ? program.first_view : 0;
  return constraint;
}

bool is_resolved_at_once(const Constraint& constraint, const Program& program) {
  if (!constraint.resolution) return false;
  const Resolution& resolution = program.resolutions[*constraint.resolution];
  return resolution.policy != Policy::worst && always_binds_one(constraint.formula, resolution.victims);
}

bool Program::has_verdicts() const {
  return !resolutions.empty() ||
         std::ranges::any_of(holds, [](std::optional<Duration> hold) { return hold.has_value(); }) ||
         std::ranges::any_of(contexts, [](const Context& context) { return context.window.passed; }) ||
         std::ranges::any_of(computations, [](const Computation& own) { return !own.checks.empty() || own.reach(); });
}

}  // namespace infuse::language
