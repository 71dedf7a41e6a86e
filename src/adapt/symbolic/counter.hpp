// Counts the valid assignments in a set exactly; BuDDy's own count is a double.
//
// A node holds half of each child's share of all assignments, so a share is a whole number over a power of two, and
// stays as small as the diagram is shallow. The groups of assumptions that a set leaves out are independent of it,
// and their shares multiply in. The cost is linear in the diagram, however many variables the machine has.
#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <map>
#include <string>
#include <vector>

#include "adapt/symbolic/buddy.hpp"
#include "adapt/symbolic/variable_order.hpp"

namespace infuse::adapt {

class Counter {
 public:
  Counter(const VariableOrder& layout, const std::vector<bdd>& valid_for_group);

  /// In decimal.
  std::string count(const bdd& set);

 private:
  using Natural =
      boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

  struct Share {
    Natural numerator;
    std::size_t halvings = 0;
  };

  static std::string decimal(Natural number);
  static Share share_of(const Diagram& diagram);

  const VariableOrder& layout_;
  std::vector<Share> groups_;
  Share all_groups_{1};
  std::map<Natural, std::string> decimals_;  // counts repeat, and writing out a long one costs more than finding it
};

}  // namespace infuse::adapt
