// For `drop worst`, this keeps the violations that wait for a verdict, and how many of them bind each record.
//
// A record passes only when it is in none. So each dispute ends by a drop, and none outlasts its youngest hold.
#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "ops/link.hpp"

namespace infuse::resolve {

class Disputes {
 public:
  /// Takes raisings in order. It ignores one that is a dispute already, or whose records all have their verdicts.
  void add(const ops::LinkEvent& raising);

  /// Null if it is in none.
  [[nodiscard]] const ops::LinkEvent* oldest_of(const base::Element& element) const;

  /// Among the records with no verdict yet, it picks the one with the most blame, and then the one that arrived last.
  [[nodiscard]] const base::Element* worst_in(const ops::Link& dispute) const;

  void end_all_of(const base::Element& element);

  /// The oldest first.
  [[nodiscard]] std::vector<const ops::LinkEvent*> all() const;

 private:
  struct DisputedRecord {
    base::SharedElement element;                // which may expire before its disputes end
    std::list<const ops::LinkEvent*> disputes;  // The oldest comes first.
  };

  struct Order {
    bool operator()(const ops::LinkEvent& a, const ops::LinkEvent& b) const {
      return a.constraint != b.constraint ? a.constraint < b.constraint : ops::comes_before(a.link, b.link);
    }
  };

  using Mention = std::pair<DisputedRecord*, std::list<const ops::LinkEvent*>::iterator>;

  struct Dispute {
    std::uint64_t number;
    boost::container::small_vector<Mention, 2> mentions;
  };

  std::unordered_map<const base::Element*, DisputedRecord> records_;
  std::map<ops::LinkEvent, Dispute, Order> disputes_;
  std::uint64_t added_ = 0;
};

}  // namespace infuse::resolve
