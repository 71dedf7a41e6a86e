#include "runtime/predicates.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/values.hpp"

#include "syntax/text.hpp"

#include <infuse/predicates.hpp>

namespace infuse::runtime {
namespace {

using detail::Access;
using detail::Predicate;

std::string listed(std::span<const std::optional<Type>> parameters) {
  std::vector<std::string_view> names;
  for (const std::optional<Type> type : parameters) names.push_back(type ? base::name_of(*type) : "RecordView");
  return fmt::format("({})", fmt::join(names, ", "));
}

/// No C++ function has a parameter of no type.
std::vector<std::optional<Type>> any_parameters() { return {Type{}}; }

bool passes_as(std::optional<Type> declared, std::optional<Type> defined) {
  return declared && defined ? detail::converts(*declared, *defined) : declared == defined;
}

}  // namespace

std::vector<Predicate> resolve_predicates(const language::Program& program, const Predicates& predicates) {
  const std::vector<Predicate>& defined = Access::defined(predicates);
  std::vector<std::string_view> names(defined.size());
  std::ranges::transform(defined, names.begin(), &Predicate::name);

  std::vector<Predicate> resolved;
  std::vector<std::string> faults;
  for (const auto& [name, parameters, external] : program.predicates) {
    const auto definition = std::ranges::find(defined, name, &Predicate::name);
    if (!external) {
      resolved.emplace_back();
    } else if (definition == defined.end()) {
      faults.push_back(fmt::format("extern predicate '{}' is not defined{}", name, syntax::did_you_mean(name, names)));
    } else if (definition->parameters != any_parameters() &&
               !std::ranges::equal(parameters, definition->parameters, passes_as)) {
      faults.push_back(fmt::format("extern predicate '{}' takes {}, but its definition takes {}", name,
                                   listed(parameters), listed(definition->parameters)));
    } else {
      resolved.push_back(*definition);
    }
  }
  if (!faults.empty()) throw UsageError(fmt::format("{}", fmt::join(faults, "\n")));
  return resolved;
}

std::vector<PredicateError> take_errors(expr::Externs& externs, const Rules& rules) {
  std::vector<PredicateError> errors;
  for (const auto& [number, failures] : externs.take_failures()) {
    for (const auto& [arrivals, predicate, message, elements] : failures) {
      PredicateError error{
          number == 0 ? "" : rules.constraints()[number - 1].name, rules.predicates()[predicate].name, {}, message};
      for (const base::SharedElement& element : elements)
        error.records.push_back(Access::make<Record>(*element, rules));
      errors.push_back(std::move(error));
    }
  }
  return errors;
}

}  // namespace infuse::runtime

infuse::Predicates& infuse::Predicates::define_for_any(std::string name,
                                                       std::function<bool(std::span<const Argument>)> function) {
  std::erase_if(defined_, [&name](const detail::Predicate& earlier) { return earlier.name == name; });
  defined_.push_back({std::move(name), runtime::any_parameters(), std::move(function)});
  return *this;
}
