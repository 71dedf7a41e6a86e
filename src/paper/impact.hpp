// Impact analysis: section 3.2, step 1, of the paper.
#pragma once

#include <cstdint>

#include "plan/shape.hpp"

namespace infuse::paper {

/// A set of the ways in which a change can take a truth value from before to after.
using Impact = std::uint8_t;
constexpr Impact m_tt = 1, m_tf = 2, m_ft = 4, m_ff = 8;

/// The truth values that an element's branches had at the last check. Where that is not known, it may have both.
struct Branches {
  bool some_true = true;
  bool some_false = true;
};

/// Table 1, for an addition.
constexpr Impact base_impact_of_adding(const plan::Quantifier& quantifier) {
  return m_tt | m_ff | (quantifier.universal ? m_tf : m_ft);
}

/// Table 1, for a removal. Only a branch that decided the quantifier can change it by going.
constexpr Impact base_impact_of_removing(const plan::Quantifier& quantifier, Branches branches) {
  if (quantifier.universal) return (branches.some_true ? m_tt | m_ff : 0) | (branches.some_false ? m_ft | m_ff : 0);
  return (branches.some_true ? m_tt | m_tf : 0) | (branches.some_false ? m_tt | m_ff : 0);
}

/// The tracking rules of Figure 5. Those for `not` and `implies` were applied when negations were pushed inward.
inline Impact overall_impact(const plan::Quantifier& quantifier, Impact base) {
  for (const plan::Formula::Kind kind : quantifier.above) {
    base |= kind == plan::Formula::Kind::forall || kind == plan::Formula::Kind::all ? m_ff : m_tt;
  }
  return base;
}

}  // namespace infuse::paper
