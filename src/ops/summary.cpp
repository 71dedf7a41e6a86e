#include "ops/summary.hpp"

#include <algorithm>

namespace infuse::ops {

using base::Element;

namespace {

expr::Scope scope_of(const Element* element) {
  expr::Scope scope;
  scope.bound[0] = element;
  return scope;
}

}  // namespace

void Summary::start(Group& group) const {
  for (const summary::Column& column : plan_.columns) group.columns.push_back(column.make_accumulator());
}

/// False if a part is missing, and so equals nothing.
[[gnu::always_inline]] inline bool Summary::read_key(std::span<const expr::Term> terms, const expr::Scope& scope) {
  hash_ = 0;
  for (Value* part = key_.data(); const expr::Term& term : terms) {
    const Value value = *part++ = term(scope);
    if (value.missing()) return false;
    hash_ = base::hash(hash_, value);
  }
  return true;
}

[[gnu::always_inline]] inline Summary::Group* Summary::find_group() const {
  return groups_.find(hash_, [this](const Group& group) {
    return std::equal(key_.begin(), key_.end(), group.key.begin(),
                      [](Value part, const base::OwnedValue& own) { return base::equal(part, own.get()); });
  });
}

void Summary::add(const Element* element) {
  const expr::Scope scope = scope_of(element);
  if (!read_key(plan_.key, scope)) return;
  Group* group = find_group();
  if (!group) {
    group = &groups_.insert(hash_);
    group->key.assign(key_.begin(), key_.end());
    start(*group);
  }
  ++group->size;
  for (auto accumulator = group->columns.begin(); const summary::Column& column : plan_.columns) {
    if (const Value value = column.value(scope); !value.missing()) (*accumulator)->add(value, *element);
    ++accumulator;
  }
  if (plan_.knows_members) members_.insert(base::hash(0, element->identity())) = {element, group};
}

void Summary::remove(const Element* element) {
  const expr::Scope scope = scope_of(element);
  if (!read_key(plan_.key, scope)) return;
  if (plan_.knows_members) {
    members_.erase(*members_.find(base::hash(0, element->identity()),
                                  [element](const Member& member) { return member.element == element; }));
  }
  Group& group = *find_group();
  if (--group.size == 0) return groups_.erase(group);
  for (auto accumulator = group.columns.begin(); const summary::Column& column : plan_.columns) {
    if (const Value value = column.value(scope); !value.missing()) (*accumulator)->remove(value, *element);
    ++accumulator;
  }
}

base::OwnedValue Summary::answer(const plan::KeptAggregate& aggregate, const expr::Scope& scope) {
  Group* const group =
      (!aggregate.gate || (*aggregate.gate)(scope)) && read_key(aggregate.key, scope) ? find_group() : nullptr;
  if (group && !aggregate.left_out.empty()) return answer_without_some(*group, aggregate, scope);
  return (group ? *group : none_).columns[aggregate.column]->answer(aggregate.question);
}

/// Takes them out, and puts them back.
base::OwnedValue Summary::answer_without_some(Group& group, const plan::KeptAggregate& aggregate,
                                              const expr::Scope& scope) {
  boost::container::small_vector<const Element*, 2> left_out;
  for (const std::uint32_t variable : aggregate.left_out) {
    const Value identity = scope.bound[variable]->identity();
    const Member* const member = members_.find(base::hash(0, identity), [&](const Member& one) {
      return one.group == &group && base::equal(one.element->identity(), identity);
    });
    if (member && std::ranges::count(left_out, member->element) == 0) left_out.push_back(member->element);
  }
  summary::Accumulator& accumulator = *group.columns[aggregate.column];
  const auto for_each_value = [&](auto change) {
    for (const Element* element : left_out) {
      const Value value = plan_.columns[aggregate.column].value(scope_of(element));
      if (!value.missing()) (accumulator.*change)(value, *element);
    }
  };
  for_each_value(&summary::Accumulator::remove);
  base::OwnedValue answer = accumulator.answer(aggregate.question);
  for_each_value(&summary::Accumulator::add);
  return answer;
}

}  // namespace infuse::ops
