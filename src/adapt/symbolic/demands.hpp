// Steps 2 and 3 of the search in loops.hpp: what a sequence of firings demands of the assignment that it starts from
// and returns to. The cost is linear in its length, and exponential only in the variables that its firings share.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "adapt/symbolic/loops.hpp"

namespace infuse::adapt {

class Demands {
 public:
  Demands(const LoopQuestion& question, const Ids& loop);

  /// An origin that meets them all, if there is one.
  [[nodiscard]] std::optional<Assignment> origin() const;

  /// When there is none: variables that, with those already tracked, are enough to show it.
  Ids conflict(const Ids& tracked) &&;

 private:
  struct Firing {
    bdd guard;
    Literals written_before;  // the values that it reads from earlier actions, and so not from the origin
    Ids last_read;            // the variables that no later firing reads
  };

  struct Use {
    std::vector<std::size_t> readers;
    std::optional<bool> last_written;
  };

  [[nodiscard]] Literals closing() const;
  [[nodiscard]] std::vector<bdd> meet() const;
  void forget(std::span<const Id> variables);
  void narrow(std::span<const Id> suspects, Ids& needed);

  const Encoding& encoding_;
  std::vector<Firing> firings_;
  std::map<Id, Use> uses_;
};

}  // namespace infuse::adapt
