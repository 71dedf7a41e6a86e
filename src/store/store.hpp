#pragma once

#include <array>
#include <cassert>
#include <deque>
#include <span>
#include <vector>

#include "plan/layout.hpp"
#include "store/chunk.hpp"

namespace infuse::store {

/// The elements of one record type. It makes them from a chunk's columns, works out their marks and keys, and owns them
/// until it is gone. Everything else only points to them, so no failure elsewhere can leak one or free it twice.
class Store {
 public:
  Store(const RecordInfo& record, const plan::ElementLayouts& layouts, std::size_t type, bool inherits)
      : record_(record), layouts_(layouts), layout_(layouts.types[type]), type_(type), inherits_(inherits) {}
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// The inputs are sound, and have consecutive rows. One with no id gets its number, counted from `first_number`.
  /// Computed fields are left missing.
  void make(const Chunk& chunk, std::span<const Input> inputs, std::uint64_t first_number,
            std::vector<base::Element*>& made);

  /// One that is not yet marked, with a value for each field, and the rest of another's header. It owns all its text.
  base::Element* make_like(const base::Element& header, const Value* values);

  /// Marks pushed elements for the contexts whose `where` they satisfy, or else for the one context that is given.
  void mark(std::span<base::Element* const> elements, std::optional<std::uint32_t> context, expr::Scope& scope);

  /// Marks an element for the `passed` contexts that had to wait for its flags.
  void mark_passed(base::Element* element, expr::Scope& scope);

  /// Makes the element own the texts of its look-ahead terms. It is called once for an element.
  void keep_later_texts(base::Element& element) const;

  // These count the rows that were not made or marked here, but as columns or by an earlier pipeline.
  void count_rows(const Chunk& chunk, std::span<const Input> inputs);
  void count_rows_of(const Store& earlier) {
    made_ = earlier.made_;
    lacking_ = earlier.lacking_;
  }
  void count_mark(std::uint32_t bit, std::uint64_t rows) { marked_[bit] += rows; }

  void count_unknowns(std::span<ConstraintStats> constraints) const;

  /// Adds to the plan's counters.
  void count_marked(std::span<std::uint64_t> counters) const;

  /// Whether it has made elements from a chunk, and all of them lacked the field.
  [[nodiscard]] bool always_lacked(std::size_t field) const { return made_ > 0 && lacking_[field] == made_; }
  [[nodiscard]] std::uint64_t made() const { return made_; }

  /// Spares included.
  [[nodiscard]] const std::deque<base::Element*>& owned() const { return owned_; }

  [[nodiscard]] bool owns(const base::Element& element) const {
    return element.record == &record_ && element.place_ < owned_.size() && owned_[element.place_] == &element;
  }

  /// Nothing in the checker points to it any more. A window frees a block for each that it takes, so some are kept.
  void recycle(base::Element* element) {
    assert(owns(*element));
    const std::size_t size_class = element->size_class_;
    const bool shown = element->owners_.load(std::memory_order_acquire) > 1;
    if (shown || layout_.has_later_texts || size_class >= spare_.size() || spare_[size_class].size() >= max_spares_)
      return disown(element);
    spare_[size_class].push_back(element);
  }

 private:
  static constexpr std::size_t text_per_class = 16;

  base::Element* allocate(std::size_t text_bytes);
  void disown(base::Element* element);
  void mark_by(const expr::ConditionTrie& wheres, std::span<base::Element* const> elements, expr::Scope& scope);
  base::Element** room_to_select(std::size_t elements);
  void mark_in(std::uint32_t context, std::span<base::Element* const> elements, base::Element** free,
               expr::Scope& scope);
  [[nodiscard]] std::size_t fixed_bytes() const {
    return layout_.words * sizeof(std::uint64_t) + sizeof(base::Element) +
           language::field_count(record_) * sizeof(Value);
  }

  const RecordInfo& record_;
  const plan::ElementLayouts& layouts_;
  const plan::ElementLayout& layout_;
  std::size_t type_;
  bool inherits_;
  std::size_t max_spares_ = (std::size_t{2} << 20) / fixed_bytes();
  std::deque<base::Element*> owned_;
  std::array<std::vector<base::Element*>, 16> spare_;  // It is indexed by how much text they hold.
  std::vector<std::size_t> text_bytes_;                // by input, while they are made
  std::vector<base::Element*> selections_;
  std::vector<std::uint64_t> marked_ = std::vector<std::uint64_t>(layout_.marks.size());  // It is indexed by bit.
  std::uint64_t made_ = 0;
  std::vector<std::uint64_t> lacking_ = std::vector<std::uint64_t>(record_.fields.size());  // It is indexed by field.
};

/// One for each record type.
class Stores {
 public:
  /// See Element::is_inherited.
  Stores(std::span<const RecordInfo> records, const plan::ElementLayouts& layouts, bool inherits)
      : records_(records), layouts_(layouts), inherits_(inherits), stores_(records.size()) {}

  Store& operator[](std::size_t type) {
    if (!stores_[type]) stores_[type] = std::make_unique<Store>(records_[type], layouts_, type, inherits_);
    return *stores_[type];
  }

  void count_unknowns(std::span<ConstraintStats> constraints) const {
    for (const std::unique_ptr<Store>& store : stores_) {
      if (store) store->count_unknowns(constraints);
    }
  }

  [[nodiscard]] std::vector<std::uint64_t> counters() const {
    std::vector<std::uint64_t> all(layouts_.counters);
    for (const std::unique_ptr<Store>& store : stores_) {
      if (store) store->count_marked(all);
    }
    return all;
  }

  /// Null until an element of the type is made.
  [[nodiscard]] const Store* of_type(std::size_t type) const { return stores_[type].get(); }

  /// It is called between the checker's calls, and orders them by arrival.
  [[nodiscard]] std::vector<base::Element*> live() const;

  /// Between calls, it finds the live element that a Record shows, or showed before a reload; or else null.
  [[nodiscard]] const base::Element* find(const base::Element& shown) const;

  void recycle(base::Element* element) {
    stores_[static_cast<std::size_t>(element->record - records_.data())]->recycle(element);
  }

 private:
  std::span<const RecordInfo> records_;
  const plan::ElementLayouts& layouts_;
  bool inherits_;
  std::vector<std::unique_ptr<Store>> stores_;
};

}  // namespace infuse::store
