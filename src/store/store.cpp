#include "store/store.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/prefetch.hpp"

namespace infuse::store {

using base::Element;

Store::~Store() {
  for (const Element* element : owned_) {
    if (element) element->release();
  }
}

inline Element* Store::allocate(std::size_t text_bytes) {
  const std::size_t size_class = (text_bytes + text_per_class - 1) / text_per_class;
  if (size_class < spare_.size() && !spare_[size_class].empty()) {
    Element* const element = spare_[size_class].back();
    spare_[size_class].pop_back();
    element->late_ = 0;
    element->unscreened_ = 0;
    constexpr std::ptrdiff_t lookahead = 8;
    if (std::ssize(spare_[size_class]) >= lookahead)
      base::prefetch_to_write<4>(spare_[size_class].end()[-lookahead]->words(layout_.words));
    return element;
  }
  Element*& owner = owned_.emplace_back();
  auto* const block = static_cast<std::uint64_t*>(::operator new(fixed_bytes() + size_class * text_per_class));
  owner = new (block + layout_.words) Element;
  owner->record = &record_;
  owner->size_class_ = static_cast<std::uint8_t>(std::min(size_class, spare_.size()));
  owner->inherited_ = inherits_ ? 1 : 0;
  owner->has_later_texts_ = layout_.has_later_texts ? 1 : 0;
  owner->word_count_ = layout_.words;
  owner->place_ = static_cast<std::uint32_t>(owned_.size() - 1);
  return owner;
}

void Store::disown(Element* element) {
  (owned_[element->place_] = owned_.back())->place_ = element->place_;
  owned_.pop_back();
  element->release();
}

void Store::count_rows(const Chunk& chunk, std::span<const Input> inputs) {
  const Table& table = chunk.table(type_);
  made_ += inputs.size();
  for (std::size_t field = 0; table.has_missing() && field < record_.fields.size(); ++field) {
    const std::uint8_t* const flags = table.missing(field) + inputs.front().row;
    if (record_.fields[field].optional)
      lacking_[field] += std::accumulate(flags, flags + inputs.size(), std::uint32_t{0});
  }
}

void Store::make(const Chunk& chunk, std::span<const Input> inputs, std::uint64_t first_number,
                 std::vector<Element*>& made) {
  const Table& table = chunk.table(type_);
  const std::size_t first = inputs.front().row, count = inputs.size(), fields = record_.fields.size();
  const auto is_missing = [&table, first, any = table.has_missing()](std::size_t field, std::size_t i) {
    return any && table.is_missing(field, first + i);
  };
  count_rows(chunk, inputs);
  text_bytes_.assign(count, 0);
  std::size_t* const text_bytes = text_bytes_.data();
  for (std::size_t field = 0; field < fields; ++field) {
    if (record_.fields[field].type != Type::text) continue;
    const std::uint64_t* const cells = table.column(field) + first;
    for (std::size_t i = 0; i < count; ++i) text_bytes[i] += is_missing(field, i) ? 0 : chunk.text(cells[i]).size();
  }

  const std::size_t all_fields = language::field_count(record_);
  made.resize(count);
  Element** const elements = made.data();
  // An element's text is filled from its end, so its count of bytes runs down to 0.
  const auto owned = [&](std::size_t i, std::string_view text) {
    char* const place = reinterpret_cast<char*>(elements[i]->values() + all_fields) + (text_bytes[i] -= text.size());
    base::copy_text(text, place);
    return Value{std::string_view{place, text.size()}};
  };
  const std::uint32_t words = layout_.words;
  for (std::size_t i = 0; i < count; ++i) {
    const Input& input = inputs[i];
    const std::string_view id = input.id_type == Type::text ? chunk.text(input.id) : std::string_view{};
    Element& element = *(elements[i] = allocate(text_bytes[i] += id.size()));
    std::fill_n(element.words(words), words, 0);
    const std::uint64_t number = input.id_type == Type::integer ? input.id : first_number + i;
    element.id = Value{static_cast<std::int64_t>(number)};
    if (input.id_type == Type::text) element.id = owned(i, id);
    element.tag = input.tag;
    element.arrival = first_number + i;  // The timeline, which may reorder them, replaces this.
    element.managed = input.kind == Input::Kind::add;
    element.fate = Element::Fate::undecided;
  }

  for (std::size_t field = 0; field < fields; ++field) {
    const Type type = record_.fields[field].type;
    const std::uint64_t* const cells = table.column(field) + first;
    const auto fill = [&](const auto& value) {
      for (std::size_t i = 0; i < count; ++i) new (elements[i]->values() + field) Value{value(i)};
    };
    const auto word = [=](std::size_t i) { return detail::Access::from_word(type, cells[i]); };
    if (type == Type::text) {
      fill([&](std::size_t i) { return is_missing(field, i) ? Value{} : owned(i, chunk.text(cells[i])); });
    } else if (table.has_missing()) {
      fill([&](std::size_t i) { return is_missing(field, i) ? Value{} : word(i); });
    } else {
      fill(word);
    }
  }
  for (std::size_t field = fields; field < all_fields; ++field) {
    for (Element* element : made) new (element->values() + field) Value;
  }
}

Element* Store::make_like(const Element& header, const Value* values) {
  const std::size_t fields = language::field_count(record_);
  std::size_t text_bytes = base::text(header.id).size();
  for (std::size_t index = 0; index < fields; ++index) text_bytes += base::text(values[index]).size();

  Element& copy = *allocate(text_bytes);
  char* free = reinterpret_cast<char*>(copy.values() + fields);
  const auto owned = [&free](Value given) {
    if (!base::is_text(given)) return given;
    const std::size_t size = base::text(given).size();
    base::copy_text(base::text(given), free);
    return Value{std::string_view{std::exchange(free, free + size), size}};
  };
  std::fill_n(copy.words(layout_.words), layout_.words, 0);
  std::tie(copy.tag, copy.arrival, copy.time, copy.managed, copy.fate) =
      std::tie(header.tag, header.arrival, header.time, header.managed, header.fate);
  copy.unscreened_ = header.unscreened_;
  copy.id = owned(header.id);
  for (std::size_t index = 0; index < fields; ++index) new (copy.values() + index) Value{owned(values[index])};
  return &copy;
}

void Store::keep_later_texts(Element& element) const {
  assert(layout_.has_later_texts && element.later_texts() == nullptr);
  std::size_t size = 1;
  for (const plan::SeriesTerm& term : layout_.series_terms) size += base::text(element.values()[term.field]).size();

  char* free = new char[size];
  std::memcpy(element.words(1), &free, sizeof free);
  for (const plan::SeriesTerm& term : layout_.series_terms) {
    Value& value = element.values()[term.field];
    if (!looks_ahead(term.written.op) || !base::is_text(value)) continue;
    base::copy_text(base::text(value), free);
    value = std::string_view{free, base::text(value).size()};
    free += base::text(value).size();
  }
}

/// It is enough for two tries of conditions, one within the other.
inline Element** Store::room_to_select(std::size_t elements) {
  const std::size_t room = 2 * expr::ConditionTrie::room() * elements;
  if (selections_.size() < room) selections_.resize(room);
  return selections_.data();
}

inline void Store::mark_by(const expr::ConditionTrie& wheres, std::span<Element* const> elements, expr::Scope& scope) {
  Element** const free = room_to_select(elements.size());
  wheres.sift(elements, free + expr::ConditionTrie::room() * elements.size(), scope,
              [&](std::uint32_t context, std::span<Element* const> passing) {
                expr::Scope own = scope.fresh();
                mark_in(context, passing, free, own);
              });
}

void Store::mark(std::span<Element* const> elements, std::optional<std::uint32_t> context, expr::Scope& scope) {
  if (context) return mark_in(*context, elements, room_to_select(elements.size()), scope);
  mark_by(layout_.wheres, elements, scope);
}

void Store::mark_passed(Element* element, expr::Scope& scope) { mark_by(layout_.passed_wheres, {&element, 1}, scope); }

void Store::mark_in(std::uint32_t context, std::span<Element* const> elements, Element** free, expr::Scope& scope) {
  const plan::ContextPlan& plan = layouts_.contexts[context];
  const auto set = [offset = layout_.words](std::uint32_t bit, std::span<Element* const> passing) {
    const std::uint64_t flag = std::uint64_t{1} << bit % 64;
    std::uint64_t newly_set = 0;
    for (Element* element : passing) {
      std::uint64_t& word = *element->words(offset - bit / 64);
      newly_set += (word & flag) == 0 ? 1 : 0;
      word |= flag;
    }
    return newly_set;
  };
  set(plan.window_group - layout_.first_window_group, elements);
  plan.filters.sift(elements, free, scope, [&](std::uint32_t bit, std::span<Element* const> passing) {
    // An element that passes both sides of an `or` may come twice.
    marked_[bit] += set(bit, passing);
    for (const std::uint32_t number : layout_.marks[bit].keys) {
      const auto& [offset, key] = layout_.keys[number];
      for (Element* element : passing) {
        scope.bound[0] = element;
        if (*element->words(offset) == 0) key.compute(scope, element->words(offset));
      }
    }
  });
}

void Store::count_unknowns(std::span<ConstraintStats> constraints) const {
  for (std::size_t bit = 0; bit < marked_.size(); ++bit) {
    for (const std::uint32_t constraint : layout_.marks[bit].unknown_in)
      constraints[constraint].unknown += marked_[bit];
  }
}

void Store::count_marked(std::span<std::uint64_t> counters) const {
  for (std::size_t bit = 0; bit < marked_.size(); ++bit) {
    for (const std::uint32_t counter : layout_.marks[bit].counters) counters[counter] += marked_[bit];
  }
}

std::vector<Element*> Stores::live() const {
  std::vector<std::pair<std::uint64_t, Element*>> by_arrival;  // Sorting these need not visit the elements.
  for (const std::unique_ptr<Store>& store : stores_) {
    if (!store) continue;
    for (Element* element : store->owned()) {
      if (element->retainers > 0) by_arrival.emplace_back(element->arrival, element);
    }
  }
  if (!std::ranges::is_sorted(by_arrival)) std::ranges::sort(by_arrival);
  std::vector<Element*> elements(by_arrival.size());
  std::ranges::transform(by_arrival, elements.begin(), [](const auto& pair) { return pair.second; });
  return elements;
}

const Element* Stores::find(const Element& shown) const {
  if (std::ranges::any_of(stores_, [&](const auto& store) { return store && store->owns(shown); })) return &shown;
  for (std::size_t type = 0; inherits_ && type < stores_.size(); ++type) {
    if (!stores_[type] || records_[type].name != shown.record->name) continue;
    for (const Element* element : stores_[type]->owned()) {
      if (element->retainers > 0 && base::is_same(*element, shown)) return element;
    }
  }
  return nullptr;
}

}  // namespace infuse::store
