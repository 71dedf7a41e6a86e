// A record with computed fields is finished only in its turn, once the clock has moved and all before it are in: what
// it remembers decides its fields, those decide its contexts, and those whether it is accepted and remembered.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "store/store.hpp"
#include "window/last_value_table.hpp"

namespace infuse::window {

class ComputedFields {
 public:
  ComputedFields(const plan::Layouts& layouts, store::Stores& stores, Ledger& ledger, expr::Externs& externs);

  /// Computes the fields of a new element, and marks it as Store::mark does. Returns the element to go on with, which
  /// is another one if it needed room for a text.
  base::Element* finish(base::Element* element, const plan::Layout& layout,
                        std::optional<std::uint32_t> managed_context);

  [[nodiscard]] std::span<Memory* const> memories_of(const plan::Layout& layout) const {
    return by_type_[type_of(layout)];
  }

  void forget_expired() {
    for (Memory* memory : expiring_) memory->forget_expired();
  }

 private:
  [[nodiscard]] std::size_t type_of(const plan::Layout& layout) const {
    return static_cast<std::size_t>(&layout - layouts_.types.data());
  }

  const plan::Layouts& layouts_;
  store::Stores& stores_;
  Ledger& ledger_;
  expr::Scope scope_;
  std::deque<Memory> memories_;
  std::vector<std::vector<Memory*>> by_type_;
  std::vector<Memory*> expiring_;
};

}  // namespace infuse::window
