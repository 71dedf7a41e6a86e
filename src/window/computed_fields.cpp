#include "window/computed_fields.hpp"

#include "language/flags.hpp"

namespace infuse::window {

using base::Element;

ComputedFields::ComputedFields(const language::Program& program, const plan::ElementLayouts& layouts,
                               store::Stores& stores, DeltaWriter& writer, expr::Externs& externs)
    : layouts_(layouts), stores_(stores), writer_(writer), scope_{&externs}, series_(layouts.types.size()) {
  for (const plan::ElementLayout& layout : layouts.types) {
    std::vector<LastValueTable*>& own = by_type_.emplace_back();
    for (const language::Lookback& plan : layout.lookbacks) {
      own.push_back(&tables_.emplace_back(plan, writer));
      if (plan.within) expiring_.push_back(own.back());
    }

    if (layout.series_terms.empty()) continue;
    series_[type_of(layout)] = std::make_unique<series::SeriesTable>(program.records[type_of(layout)], layout);
    if (layout.series_keep) forgetting_.push_back(series_of(layout));
    if (layout.look_ahead_group) looking_ahead_.push_back(series_of(layout));
  }
}

Element* ComputedFields::finish(Element* element, const plan::ElementLayout& layout,
                                std::optional<std::uint32_t> managed_context) {
  series::SeriesTable* const series = managed_context ? nullptr : series_of(layout);
  const bool is_in_series = series != nullptr && series->admit(*element, writer_.clock()) != series::Order::older;
  std::size_t entered = 0;
  const auto enter_series_terms = [&](std::size_t needed) {
    for (; is_in_series && entered < needed; ++entered) series->enter(entered, *element, scope_);
  };

  const std::span<LastValueTable* const> lookbacks = tables_of(layout);
  const std::size_t given = element->record->fields.size();
  std::size_t field = given;
  std::size_t recalled = 0;
  scope_.bound[0] = element;
  for (const auto& [term, type, needed_lookbacks, needed_series_terms] : layout.computed) {
    for (; recalled < needed_lookbacks; ++recalled)
      scope_.bound[recalled + 1] = managed_context ? nullptr : lookbacks[recalled]->recall(*element);
    enter_series_terms(needed_series_terms);

    const Value value = base::as_type(term(scope_), type);
    const bool fits = type != Type::time || base::is_in_calendar(Time{Duration{base::whole(value)}});
    element->values()[field++] = fits ? value : Value{};
  }
  enter_series_terms(layout.series_terms.size());

  // A text is still where its term or an earlier record has it.
  store::Store& store = stores_[type_of(layout)];
  const std::span<Value> derived{element->values() + given, language::field_count(*element->record) - given};
  if (std::ranges::any_of(derived, base::is_text)) {
    writer_.retire_unless_retained(std::exchange(element, store.make_like(*element, element->values())));
    std::ranges::fill(derived, Value{});  // A predicate's error may show the old element.
  }
  store.mark({&element, 1}, managed_context, scope_);
  return element;
}

void ComputedFields::finish_look_ahead(Element* element, const plan::ElementLayout& layout) {
  store::Store& store = stores_[type_of(layout)];
  if (layout.has_later_texts) store.keep_later_texts(*element);
  store.mark({&element, 1}, layouts_.window_groups[*layout.look_ahead_group].contexts.front(), scope_);
}

void ComputedFields::finish_passed(Element* element, const plan::ElementLayout& layout) {
  if (layout.passed_checks.empty()) return;
  Value* const values = element->values();
  for (const language::Check& check : layout.passed_checks)
    values[*check.passed_value] = flag_of(check, values) == Flag::fail ? Value{} : values[check.field];
  stores_[type_of(layout)].mark_passed(element, scope_);
}

series::SeriesTable* ComputedFields::first_to_end_a_wait() const {
  series::SeriesTable* first = nullptr;
  for (series::SeriesTable* table : looking_ahead_) {
    if (table->first_due() && (first == nullptr || table->first_due() < first->first_due())) first = table;
  }
  return first;
}

}  // namespace infuse::window
