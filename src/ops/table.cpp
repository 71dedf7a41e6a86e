#include "ops/table.hpp"

#include <algorithm>

namespace infuse::ops {

std::uint64_t Keys::compound_group(const plan::Scope& scope) const {
  std::uint64_t hash = 0;
  for (const plan::Term& term : terms_) {
    const Value value = term(scope);
    if (value.missing()) return no_group;
    hash = base::hash(hash, value);
  }
  return hash | is_group;
}

Index::Index(const plan::IndexPlan& plan) : plan(plan), keys(plan.keys), position(plan::compile_terms(plan.position)) {
  using Kind = plan::IndexPlan::Kind;
  if (plan.kind == Kind::ordered) slots.emplace<OrderedIndex>();
  if (plan.kind == Kind::planar) slots.emplace<PlanarIndex>(plan.reach);
  if (plan.kind == Kind::great_circle) slots.emplace<GreatCircleIndex>(plan.reach);
}

void Index::insert_placed(Slot slot, std::uint64_t group, const plan::Scope& scope) {
  if (auto* ordered = std::get_if<OrderedIndex>(&slots)) {
    if (const Value value = position.front()(scope); !value.missing()) ordered->insert(slot, group, value);
    return;
  }
  const base::Point point = point_of(position, scope);
  if (std::isnan(point.x)) return;
  if (auto* planar = std::get_if<PlanarIndex>(&slots)) return planar->insert(slot, group, point);
  std::get<GreatCircleIndex>(slots).insert(slot, group, point);
}

void Index::erase_placed(Slot slot) {
  std::visit([slot](auto& index) { index.erase(slot); }, slots);
}

const Index& Table::index(const plan::IndexPlan& plan) {
  const auto known = std::ranges::find_if(indexes_, [&](const auto& index) { return index->plan == plan; });
  return known != indexes_.end() ? **known : *indexes_.emplace_back(std::make_unique<Index>(plan));
}

bool Table::key_is_shared(const Index& index, Slot slot) {
  const auto key_of = [this](const plan::Term& key, Slot owner) {
    scope_.bound[0] = elements_[owner];
    return key(scope_);
  };
  return std::get<HashIndex<>>(index.slots).find_beside(slot, [&](Slot other, std::monostate) {
    return std::ranges::all_of(
        index.keys.terms(), [&](const plan::Term& key) { return base::equal(key_of(key, slot), key_of(key, other)); });
  });
}

Probe::Probe(const plan::ProbePlan& plan, Table& table)
    : index_(&table.index(plan.index)),
      keys_(plan.keys),
      centre_(plan::compile_terms(plan.centre)),
      lower_(plan.lower),
      upper_(plan.upper) {}

Probe::Limit::Limit(const std::optional<plan::Limit>& plan) : plan_(plan) {
  if (!plan) return;
  for (const plan::Limit::Addend& addend : plan->addends) terms_.emplace_back(addend.term);
}

std::optional<Range::End> Probe::Limit::evaluate(const plan::Scope& scope, double outward) const {
  if (!plan_) return Range::End{};
  double sum = 0, magnitude = 0;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const Value value = terms_[i](scope);
    if (value.missing()) return std::nullopt;
    if (plan_->exact) return Range::End{value, plan_->strict};
    const double addend = plan_->addends[i].factor * base::number(value);
    sum += addend;
    magnitude += std::abs(addend);
  }
  // The condition rounds once for each term, in another order than this sum did.
  const double slack = magnitude * 1e-15 * static_cast<double>(terms_.size() + 2) + 1e-300;
  const double widened = sum + outward * slack;
  return Range::End{std::isfinite(widened) ? Value{widened} : Value{}};
}

}  // namespace infuse::ops
