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
  ComputedFields(const plan::ElementLayouts& layouts, store::Stores& stores, DeltaWriter& writer,
                 expr::Externs& externs);

  /// Computes the fields of a new element, and marks it as Store::mark does. Returns the element to go on with, which
  /// is another one if it needed room for a text.
  base::Element* finish(base::Element* element, const plan::ElementLayout& layout,
                        std::optional<std::uint32_t> managed_context);

  [[nodiscard]] std::span<LastValueTable* const> tables_of(const plan::ElementLayout& layout) const {
    return by_type_[type_of(layout)];
  }

  void forget_expired() {
    for (LastValueTable* table : expiring_) table->forget_expired();
  }

 private:
  [[nodiscard]] std::size_t type_of(const plan::ElementLayout& layout) const {
    return static_cast<std::size_t>(&layout - layouts_.types.data());
  }

  const plan::ElementLayouts& layouts_;
  store::Stores& stores_;
  DeltaWriter& writer_;
  expr::Scope scope_;
  std::deque<LastValueTable> tables_;
  std::vector<std::vector<LastValueTable*>> by_type_;
  std::vector<LastValueTable*> expiring_;
};

}  // namespace infuse::window
