#include "adapt/language/type_inference.hpp"

#include <fmt/format.h>

#include "adapt/output/spelling.hpp"

namespace infuse::adapt {

TypeInference::TypeInference(const tree::Machine& machine, syntax::Report& report) : report_(report) {
  for (const tree::Initially& initially : machine.initially) {
    for (const auto& [variable, value] : initially.literals) count(variable, {}, value).is_initialised = true;
  }
  for (const tree::Assumption& assumption : machine.assumptions) count(assumption.claim.formula);
  for (const tree::State& state : machine.states) {
    if (state.invariant) count(state.invariant->formula);
  }
  for (const tree::Rule& rule : machine.rules) {
    count(rule.condition.formula);
    for (const auto& [variable, value] : rule.action) count(variable, {}, value);
  }
  for (const tree::Property& property : machine.properties) count(property.claim.formula);
}

Domain TypeInference::take_domain(tree::Token name) {
  auto entry = uses_.extract(name);
  if (!entry || std::holds_alternative<bool>(entry.mapped().sample)) return {};
  Uses& uses = entry.mapped();
  if (!uses.is_initialised) {
    report_.error(offset_of(name), fmt::format("'{0}' is {1}, so 'initially' must give its value, as in {0} == {2}",
                                               name, type_name(uses.sample), spelt(uses.sample)));
  }
  return uses.texts.empty() ? Domain{std::move(uses.cuts)} : Domain{std::move(uses.texts)};
}

void TypeInference::count(const tree::Formula& formula) {
  if (formula.op == Operator::variable) count(formula.variable, formula.relation, formula.constant);
  for (const tree::Formula& operand : formula.operands) count(operand);
}

TypeInference::Uses& TypeInference::count(tree::Token variable, tree::Relation relation, const Scalar& constant) {
  Uses& uses = uses_.try_emplace(variable, Uses{variable, constant}).first->second;
  if (constant.index() != uses.sample.index()) {
    report_.error(offset_of(variable), fmt::format("'{}' is {} here, but {} on line {}", variable, type_name(constant),
                                                   type_name(uses.sample), report_.line_of(offset_of(uses.first))));
  } else if (const double* number = std::get_if<double>(&constant)) {
    if (relation.below != relation.at) uses.cuts.push_back(*number);
    if (relation.at != relation.above) uses.cuts.push_back(successor(*number));
  } else if (const std::string* text = std::get_if<std::string>(&constant)) {
    if (relation.below != relation.above) report_.error(offset_of(variable), "texts have no order; use == or !=");
    uses.texts.push_back(*text);
  }
  return uses;
}

std::size_t TypeInference::offset_of(tree::Token token) const {
  return static_cast<std::size_t>(token.data() - report_.text().data());
}

}  // namespace infuse::adapt
