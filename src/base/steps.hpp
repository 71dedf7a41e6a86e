// What passes from the pool to an engine, and from an engine back.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "base/element.hpp"

namespace infuse::base {

/// A small number that a context gives each member, and reuses in a later step. Engines keep arrays by it.
using Slot = std::uint32_t;
constexpr Slot no_slot = ~Slot{0};

/// An element enters or leaves a context. No step has both for one element and context.
struct Change {
  const Element* element;
  std::uint32_t step;
  std::uint32_t context;
  Slot slot;
  bool enters;
};

/// Takes the changes of the first step off the front.
inline std::span<const Change> take_step(std::span<const Change>& changes) {
  std::size_t count = 1;
  while (count < changes.size() && changes[count].step == changes.front().step) ++count;
  const std::span<const Change> step = changes.first(count);
  changes = changes.subspan(count);
  return step;
}

struct Assignment {
  std::uint32_t variable;
  const Element* element;
  bool operator==(const Assignment&) const = default;
};

/// The paper's link: the variables, in the order of their quantifiers, whose elements break a constraint.
using Link = boost::container::small_vector<Assignment, 2>;

/// The order in which links are reported: by their elements' arrival.
inline bool comes_before(const Link& a, const Link& b) {
  const auto arrival = [](const Assignment& assignment) { return assignment.element->arrival; };
  if (std::ranges::equal(a, b, {}, arrival, arrival)) {
    return std::ranges::lexicographical_compare(a, b, {}, &Assignment::variable, &Assignment::variable);
  }
  return std::ranges::lexicographical_compare(a, b, {}, arrival, arrival);
}

struct LinkEvent {
  std::uint32_t step;
  bool raised;
  Link link;
};

struct Work {
  std::size_t steps = 0;
  std::size_t tasks = 0;
};

/// Checks one constraint, or one clause of it: steps in, events out. It owns its state, so engines run side by side.
class ConstraintEngine {
 public:
  virtual ~ConstraintEngine() = default;

  /// Checks the changes to its contexts, which come in order. Its first call covers step 0, which it checks even if
  /// that changed nothing.
  virtual Work check(std::span<const Change> changes, std::vector<LinkEvent>& events) = 0;

  /// Appends the violations that stand.
  virtual void standing(std::vector<Link>& links) const = 0;
};

}  // namespace infuse::base
