#include "join/table.hpp"

#include <algorithm>

namespace infuse::join {

Index::Index(const plan::IndexPlan& plan)
    : plan(plan), keys(plan::compile_terms(plan.keys)), position(plan::compile_terms(plan.position)) {
  using Kind = plan::IndexPlan::Kind;
  if (plan.kind == Kind::ordered) slots.emplace<OrderedIndex>();
  if (plan.kind == Kind::planar) slots.emplace<PlanarIndex>(plan.reach);
  if (plan.kind == Kind::great_circle) slots.emplace<GreatCircleIndex>(plan.reach);
}

void Index::insert(Slot slot, const plan::Scope& scope) {
  const std::uint64_t group = hash_keys(keys, scope);
  if (group == no_group) return;
  std::visit(
      [&]<typename Kind>(Kind& index) {
        if constexpr (std::is_same_v<Kind, HashIndex<>>) {
          index.insert(slot, group);
        } else if constexpr (std::is_same_v<Kind, OrderedIndex>) {
          if (const Value value = position.front()(scope); !value.missing()) index.insert(slot, group, value);
        } else {
          if (const data::Point point = point_of(position, scope); !std::isnan(point.x))
            index.insert(slot, group, point);
        }
      },
      slots);
}

void Index::erase(Slot slot) {
  std::visit([slot](auto& index) { index.erase(slot); }, slots);
}

const Index& Table::index(const plan::IndexPlan& plan) {
  const auto known = std::ranges::find_if(indexes_, [&](const auto& index) { return index->plan == plan; });
  return known != indexes_.end() ? **known : *indexes_.emplace_back(std::make_unique<Index>(plan));
}

void Table::insert(Slot slot, const data::Element* element) {
  if (slot >= elements_.size()) elements_.resize(slot + 1);
  elements_[slot] = scope_.bound[0] = element;
  for (const auto& index : indexes_) index->insert(slot, scope_);
}

void Table::erase(Slot slot) {
  elements_[slot] = nullptr;
  for (const auto& index : indexes_) index->erase(slot);
}

Probe::Probe(const plan::ProbePlan& plan, Table& table)
    : index_(&table.index(plan.index)),
      keys_(plan::compile_terms(plan.keys)),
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
    const double addend = plan_->addends[i].factor * data::number(value);
    sum += addend;
    magnitude += std::abs(addend);
  }
  // The condition rounds once for each term, in another order than this sum did.
  const double slack = magnitude * 1e-15 * static_cast<double>(terms_.size() + 2) + 1e-300;
  const double widened = sum + outward * slack;
  return Range::End{std::isfinite(widened) ? Value{widened} : Value{}};
}

}  // namespace infuse::join
