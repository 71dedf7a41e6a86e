// A record with computed fields or series terms is finished only in its turn, once the clock has moved and all before
// it are in: what it remembers decides its fields, those decide its contexts, and those whether it is accepted and
// remembered.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "series/series_table.hpp"
#include "store/store.hpp"
#include "window/last_value_table.hpp"

namespace infuse::window {

class ComputedFields {
 public:
  ComputedFields(const language::Program& program, const plan::ElementLayouts& layouts, store::Stores& stores,
                 DeltaWriter& writer, expr::Externs& externs);

  /// Computes the fields of a new element, and marks it as Store::mark does. Returns the element to go on with, which
  /// is another one if it needed room for a text.
  base::Element* finish(base::Element* element, const plan::ElementLayout& layout,
                        std::optional<std::uint32_t> managed_context);

  [[nodiscard]] std::span<LastValueTable* const> tables_of(const plan::ElementLayout& layout) const {
    return by_type_[type_of(layout)];
  }

  /// The record's look-ahead terms have been filled in. This marks it for the constraints that read them.
  void finish_look_ahead(base::Element* element, const plan::ElementLayout& layout);

  /// The record has passed, and has its flags. This marks it for the `passed` contexts that waited for those.
  void finish_passed(base::Element* element, const plan::ElementLayout& layout);

  /// It is null for a type with no series terms.
  [[nodiscard]] series::SeriesTable* series_of(const plan::ElementLayout& layout) const {
    return series_[type_of(layout)].get();
  }

  /// Of the types that look ahead, it gives the table whose wait ends first. It is null if no record waits.
  [[nodiscard]] series::SeriesTable* first_to_end_a_wait() const;

  void forget_expired() {
    for (LastValueTable* table : expiring_) table->forget_expired();
    for (series::SeriesTable* table : forgetting_) table->forget_silent(writer_.clock());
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

  std::vector<std::unique_ptr<series::SeriesTable>> series_;  // It is indexed by record type.
  std::vector<series::SeriesTable*> forgetting_;
  std::vector<series::SeriesTable*> looking_ahead_;
};

}  // namespace infuse::window
