#include "window/computed_fields.hpp"

namespace infuse::window {

using base::Element;

ComputedFields::ComputedFields(const plan::ElementLayouts& layouts, store::Stores& stores, DeltaWriter& writer,
                               expr::Externs& externs)
    : layouts_(layouts), stores_(stores), writer_(writer), scope_{&externs} {
  for (const plan::ElementLayout& layout : layouts.types) {
    std::vector<LastValueTable*>& own = by_type_.emplace_back();
    for (const language::Lookback& plan : layout.lookbacks) {
      own.push_back(&tables_.emplace_back(plan, writer));
      if (plan.within) expiring_.push_back(own.back());
    }
  }
}

Element* ComputedFields::finish(Element* element, const plan::ElementLayout& layout,
                                std::optional<std::uint32_t> managed_context) {
  store::Store& store = stores_[type_of(layout)];
  const std::span<LastValueTable* const> lookbacks = tables_of(layout);
  std::size_t field = element->record->fields.size(), recalled = 0;
  for (const auto& [term, type, needed] : layout.computed) {
    for (; recalled < needed; ++recalled)
      scope_.bound[recalled + 1] = managed_context ? nullptr : lookbacks[recalled]->recall(*element);
    scope_.bound[0] = element;
    const Value value = base::as_type(term(scope_), type);
    const bool fits = type != Type::time || base::is_in_calendar(Time{Duration{base::whole(value)}});
    element->values()[field++] = fits ? value : Value{};
  }
  // A text is still where its term or an earlier record has it.
  const std::span<Value> computed{element->values() + element->record->fields.size(), layout.computed.size()};
  if (std::ranges::any_of(computed, base::is_text)) {
    writer_.retire_unless_retained(std::exchange(element, store.make_like(*element, element->values())));
    std::ranges::fill(computed, Value{});  // A predicate's error may show the old element.
  }
  store.mark({&element, 1}, managed_context, scope_);
  return element;
}

}  // namespace infuse::window
