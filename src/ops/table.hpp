// Where formulas meet indexes: a table evaluates an element's keys, and a probe those of the bound variables.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "expr/term.hpp"
#include "ops/grid_index.hpp"
#include "ops/ordered_index.hpp"
#include "plan/guards.hpp"

namespace infuse::ops {

// Keys and points mark "missing" in band, because GCC returns a std::optional through memory, and here that is felt.

/// For keys of which one is missing, and which therefore equal nothing.
constexpr std::uint64_t no_group = 0;

class Keys {
 public:
  explicit Keys(std::span<const language::Expr> keys) : terms_(plan::compile_terms(keys)) {
    if (keys.size() == 1 && keys.front().op == language::Op::field) only_field_.emplace(keys.front());
  }

  [[nodiscard]] const std::vector<plan::Term>& terms() const { return terms_; }

  [[nodiscard]] std::uint64_t group(const plan::Scope& scope) const {
    if (!only_field_) return terms_.empty() ? is_group : compound_group(scope);
    const Value value = (*only_field_)(scope);
    return value.missing() ? no_group : base::hash(0, value) | is_group;
  }

 private:
  static constexpr std::uint64_t is_group = std::uint64_t{1} << 63;

  [[nodiscard]] std::uint64_t compound_group(const plan::Scope& scope) const;

  std::vector<plan::Term> terms_;
  std::optional<plan::FieldTerm> only_field_;  // the usual key
};

/// Its x is NaN if either coordinate is missing.
inline base::Point point_of(const std::vector<plan::Term>& coordinates, const plan::Scope& scope) {
  const Value x = coordinates[0](scope), y = coordinates[1](scope);
  return {x.missing() || y.missing() ? std::numeric_limits<double>::quiet_NaN() : base::number(x), base::number(y)};
}

struct Index {
  explicit Index(const plan::IndexPlan& plan);

  /// Of the element bound to variable 0.
  void insert(Slot slot, const plan::Scope& scope) {
    const std::uint64_t group = keys.group(scope);
    if (group == no_group) return;
    auto* hash = std::get_if<HashIndex<>>(&slots);
    hash ? hash->insert(slot, group) : insert_placed(slot, group, scope);
  }

  void erase(Slot slot) {
    auto* hash = std::get_if<HashIndex<>>(&slots);
    hash ? static_cast<void>(hash->erase(slot)) : erase_placed(slot);
  }

  // For the kinds with a position, which are too large to inline.
  void insert_placed(Slot slot, std::uint64_t group, const plan::Scope& scope);
  void erase_placed(Slot slot);

  plan::IndexPlan plan;
  Keys keys;
  std::vector<plan::Term> position;
  std::variant<HashIndex<>, OrderedIndex, PlanarIndex, GreatCircleIndex> slots;
};

/// Some of a context's elements, by slot, with every index that a search wants on them.
class Table {
 public:
  /// Makes the index, unless there is one like it. Only before the first insertion.
  const Index& index(const plan::IndexPlan& plan);

  [[nodiscard]] bool contains(Slot slot) const { return slot < elements_.size() && elements_[slot] != nullptr; }
  [[nodiscard]] const base::Element* operator[](Slot slot) const { return elements_[slot]; }

  /// Whether another element has the same keys in this hash index.
  bool key_is_shared(const Index& index, Slot slot);

  void insert(Slot slot, const base::Element* element) {
    if (slot >= elements_.size()) elements_.resize(slot + 1);
    elements_[slot] = scope_.bound[0] = element;
    for (const auto& index : indexes_) index->insert(slot, scope_);
  }

  void erase(Slot slot) {
    elements_[slot] = nullptr;
    for (const auto& index : indexes_) index->erase(slot);
  }

 private:
  std::vector<const base::Element*> elements_;
  std::vector<std::unique_ptr<Index>> indexes_;
  plan::Scope scope_;
};

class Probe {
 public:
  Probe(const plan::ProbePlan& plan, Table& table);

  /// Calls `visit(slot)` for each candidate until it returns true, and returns whether it did.
  template <typename Visit>
  bool find(const plan::Scope& scope, Visit&& visit) const {
    const std::uint64_t group = keys_.group(scope);
    if (group == no_group) return false;
    if (const auto* hash = std::get_if<HashIndex<>>(&index_->slots)) {
      return hash->find(group, [&](Slot slot, std::monostate) { return visit(slot); });
    }
    if (const auto* ordered = std::get_if<OrderedIndex>(&index_->slots)) {
      const std::optional<Range::End> lower = lower_.evaluate(scope, -1), upper = upper_.evaluate(scope, 1);
      return lower && upper && ordered->find(group, {*lower, *upper}, visit);
    }
    const base::Point centre = point_of(centre_, scope);
    if (std::isnan(centre.x)) return false;
    if (const auto* planar = std::get_if<PlanarIndex>(&index_->slots)) return planar->find(group, centre, visit);
    return std::get<GreatCircleIndex>(index_->slots).find(group, centre, visit);
  }

 private:
  class Limit {
   public:
    explicit Limit(const std::optional<plan::Limit>& plan);

    /// `outward` is the sign of the direction that widens the range. Nothing if a term is missing.
    [[nodiscard]] std::optional<Range::End> evaluate(const plan::Scope& scope, double outward) const;

   private:
    std::optional<plan::Limit> plan_;
    std::vector<plan::Term> terms_;
  };

  const Index* index_;
  Keys keys_;
  std::vector<plan::Term> centre_;
  Limit lower_;
  Limit upper_;
};

}  // namespace infuse::ops
