// One witness for each element of an `exists` block's owner.
//
// A new element of the block meets only the owners that have no witness, and one that leaves sends only its own
// dependents looking again. So it does not matter how many other witnesses there are.
#pragma once

#include <boost/intrusive/list.hpp>
#include <vector>

#include "base/element.hpp"
#include "base/hash_table.hpp"
#include "base/values.hpp"

namespace infuse::join {

class Witnesses {
 public:
  [[nodiscard]] bool covers(const base::Element* owner) const {
    return owners_.find(base::hash_of_address(owner)) != nullptr;
  }

  /// The owner has none yet.
  void assign(const base::Element* owner, const base::Element* witness) {
    Dependents* const known = witnesses_.find(base::hash_of_address(witness));
    Dependents& dependents = known ? *known : witnesses_.insert(base::hash_of_address(witness));
    Owner& entry = owners_.insert(base::hash_of_address(owner));
    entry.element = owner;
    dependents.list.push_back(entry);
  }

  /// Returns whether it had a witness.
  bool forget_owner(const base::Element* owner) {
    Owner* const entry = owners_.find(base::hash_of_address(owner));
    if (entry) owners_.erase(*entry);
    return entry != nullptr;
  }

  /// Appends the owners that now have none.
  void forget_witness(const base::Element* witness, std::vector<const base::Element*>& orphans) {
    Dependents* const dependents = witnesses_.find(base::hash_of_address(witness));
    if (!dependents) return;
    while (!dependents->list.empty()) {
      orphans.push_back(dependents->list.front().element);
      owners_.erase(dependents->list.front());
    }
    witnesses_.erase(*dependents);
  }

 private:
  struct Owner : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    const base::Element* element = nullptr;
  };

  struct Dependents {
    boost::intrusive::list<Owner, boost::intrusive::constant_time_size<false>> list;
  };

  base::HashTable<Owner> owners_;
  base::HashTable<Dependents> witnesses_;
};

}  // namespace infuse::join
