#include "paper/arranger.hpp"

namespace infuse::paper {

using language::only;

Effect Arranger::classify(std::span<const window::Delta> step) const {
  // Trap: a constraint can be false from the start, with no change to make it so.
  const bool first = !started_;
  // Trap: where one link can replace another, any change can hide what the one before exposed.
  const bool always_both = schedule_ == Schedule::immediate || shape_.replaces_links;
  Effect effect{.exposes_otherwise = first || always_both, .hides = always_both};
  if (always_both) return effect;

  const auto for_each_use = [&](const auto& visit) {
    for (const window::Delta& change : step) {
      for (std::uint32_t variable = 0; variable < shape_.quantifiers.size(); ++variable) {
        if (shape_.quantifiers[variable].context == change.source) visit(variable, change);
      }
    }
  };
  bool moves_an_aggregate = false;
  for_each_use([&](std::uint32_t variable, const window::Delta&) {
    effect.touched |= only(variable);
    moves_an_aggregate |= shape_.quantifiers[variable].aggregated;
  });
  // That can turn any test, either way.
  if (moves_an_aggregate) return {.touched = ~language::Variables{}, .exposes_otherwise = true, .hides = true};
  for_each_use([&](std::uint32_t variable, const window::Delta& change) {
    const plan::Quantifier& quantifier = shape_.quantifiers[variable];
    if (!change.enters && hides_only_the_reported(variable, change)) return;
    const Impact impact = overall_impact(
        quantifier, change.enters
                        ? base_impact_of_adding(quantifier)
                        : base_impact_of_removing(quantifier, last_branches(variable, change, effect.touched)));
    if ((impact & m_ft) != 0) effect.hides = true;
    if ((impact & m_tf) != 0 && change.enters) effect.exposing_additions |= only(variable);
    if ((impact & m_tf) != 0 && !change.enters) effect.exposes_otherwise = true;
  });
  return effect;
}

bool Arranger::try_append(std::span<const window::Delta> step) {
  const Effect effect = classify(step);
  if (effect.hides && pending_.exposes()) return false;
  pending_.touched |= effect.touched;
  pending_.exposing_additions |= effect.exposing_additions;
  pending_.exposes_otherwise |= effect.exposes_otherwise;
  started_ = true;
  return true;
}

Branches Arranger::last_branches(std::uint32_t variable, const window::Delta& removal,
                                 language::Variables touched) const {
  const plan::Quantifier& quantifier = shape_.quantifiers[variable];
  if (schedule_ != Schedule::arranged || !last_check_.was_present(variable, removal)) return {};
  // Trap: a pending change around or inside the quantifier makes branches that the last check never saw.
  if (((pending_.touched | touched) & quantifier.nested) != 0) return {};
  // With nothing exposed yet it does not matter whether this hides, and finding out walks the tree.
  if (quantifier.universal && !pending_.exposes()) return {};
  return last_check_.branches(variable, removal);
}

/// Section 3.4. Trap: an old element can also be in a violation that is not yet reported, unless every such violation
/// binds this very variable, and to a new element.
bool Arranger::hides_only_the_reported(std::uint32_t variable, const window::Delta& removal) const {
  if (schedule_ != Schedule::arranged || !last_check_.was_present(variable, removal)) return false;
  return shape_.quantifiers[variable].binds_links && !pending_.exposes_otherwise &&
         (pending_.exposing_additions & ~only(variable)) == 0;
}

}  // namespace infuse::paper
