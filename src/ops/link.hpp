#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <tuple>

#include "base/element.hpp"
#include "reason/reasons.hpp"

namespace infuse::ops {

struct Assignment {
  std::uint32_t variable;
  const base::Element* element;
  bool operator==(const Assignment&) const = default;
};

/// The paper's link: the variables, in the order of their quantifiers, whose elements break a constraint.
using Link = boost::container::small_vector<Assignment, 2>;

/// The order in which links are reported: by their elements' arrival.
inline bool comes_before(const Link& a, const Link& b) {
  const auto arrival = [](const Assignment& assignment) { return assignment.element->arrival; };
  const auto [x, y] = std::ranges::mismatch(a, b, {}, &Assignment::element, &Assignment::element);
  if (x != a.end() && y != b.end()) return arrival(*x) < arrival(*y);
  if (a.size() != b.size()) return a.size() < b.size();
  return std::ranges::lexicographical_compare(a, b, {}, &Assignment::variable, &Assignment::variable);
}

struct LinkEvent {
  std::uint32_t step;
  std::uint32_t constraint;
  bool raised;
  Link link;
  std::shared_ptr<const reason::Readings> readings;  ///< Of a raising, if its constraint has aggregates.

  /// The promised order.
  bool operator<(const LinkEvent& other) const {
    const auto head = [](const LinkEvent& event) { return std::tie(event.step, event.constraint, event.raised); };
    return head(*this) != head(other) ? head(*this) < head(other) : comes_before(link, other.link);
  }
};

}  // namespace infuse::ops
