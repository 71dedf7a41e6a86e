// One witness for each element of an `exists` block's owner.
//
// A new element of the block meets only the owners that have no witness, and one that leaves sends only its own
// dependents looking again. So it does not matter how many other witnesses there are.
#pragma once

#include <vector>

#include "ops/search.hpp"

namespace infuse::ops {

class Witnesses {
 public:
  Witnesses(const plan::BlockPlan& plan, const Wiring& wiring)
      : cursor_(wiring.cursor),
        owner_(plan.owner),
        variable_(plan.variables.front()),
        owners_(wiring.table(plan.owner)),
        find_witness_(plan.witness, wiring),
        find_owners_(plan.owners,
                     {wiring.cursor, [this](std::uint32_t) -> Table& { return lacking_; }, wiring.blocks}) {}

  [[nodiscard]] std::uint32_t owner() const { return owner_; }

  /// The block's truth, for the owner in the cursor.
  [[nodiscard]] bool holds() const { return dependents_.contains(cursor_.slots[owner_]); }

  /// Returns whether it found a witness.
  bool owner_entered(Slot owner) {
    cursor_.bind(owner_, owner, owners_[owner]);
    const bool found = find_witness_.finds_any();
    if (found) {
      dependents_.push(cursor_.slots[variable_], owner);
    } else {
      lacking_.insert(owner, owners_[owner]);
    }
    return found;
  }

  void owner_left(Slot owner) {
    if (!dependents_.erase(owner)) lacking_.erase(owner);
  }

  /// This and the next return the owners whose block has changed its truth. The element is in the cursor.
  const std::vector<Slot>& witness_entered(Slot witness) {
    turned_.clear();
    find_owners_.run([this] {
      turned_.push_back(cursor_.slots[owner_]);
      return false;
    });
    for (const Slot owner : turned_) {
      lacking_.erase(owner);
      dependents_.push(witness, owner);
    }
    return turned_;
  }

  /// The element is already out of its table.
  const std::vector<Slot>& witness_left(Slot witness) {
    turned_.clear();
    for (Slot owner = dependents_.first(witness); owner != no_slot; owner = dependents_.first(witness)) {
      dependents_.erase(owner);
      if (!owner_entered(owner)) turned_.push_back(owner);
    }
    return turned_;
  }

 private:
  Cursor& cursor_;
  std::uint32_t owner_;
  std::uint32_t variable_;
  const Table& owners_;
  Table lacking_;
  Lists<> dependents_;  // the owners of each witness
  Search find_witness_;
  Search find_owners_;
  std::vector<Slot> turned_;
};

}  // namespace infuse::ops
