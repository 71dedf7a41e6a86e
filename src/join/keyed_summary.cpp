#include "join/keyed_summary.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace infuse::join {

using base::Element;

namespace {

expr::Scope scope_of(const Element* element) {
  expr::Scope scope;
  scope.bound[0] = element;
  return scope;
}

}  // namespace

void KeyedSummary::start(Group& group) const {
  for (const aggregate::Column& column : plan_.columns) group.columns.push_back(column.make_accumulator());
}

/// False if a part is missing, and so equals nothing.
bool KeyedSummary::read_key(std::span<const expr::Term> terms, const expr::Scope& scope) {
  for (Value* part = key_.data(); const expr::Term& term : terms) {
    *part = term(scope);
    if (part++->missing()) return false;
  }
  return true;
}

std::uint64_t KeyedSummary::key_hash() const {
  return std::accumulate(key_.begin(), key_.end(), std::uint64_t{0}, base::hash);
}

KeyedSummary::Group* KeyedSummary::find_group() {
  const auto has_key = [this](const Group& group) {
    for (const Value* own = group.key.data(); const Value part : key_) {
      if (!base::equal(part, *own++)) return false;
    }
    return true;
  };
  if (!recent_ || !has_key(*recent_)) recent_ = groups_.find(key_hash(), has_key);
  return recent_;
}

[[gnu::noinline]] KeyedSummary::Group& KeyedSummary::add_group() {
  Group& group = groups_.insert(key_hash());
  for (const Value part : key_)
    group.key.push_back(base::is_text(part) ? Value{group.texts.emplace_front(base::text(part))} : part);
  start(group);
  return group;
}

[[gnu::flatten]] void KeyedSummary::add(const Element* element) {
  const expr::Scope scope = scope_of(element);
  if (!read_key(plan_.key, scope)) return;
  Group* group = find_group();
  if (!group) group = &add_group();
  ++group->size;
  for (auto accumulator = group->columns.begin(); const aggregate::Column& column : plan_.columns) {
    if (const Value value = column.value(scope); !value.missing())
      (*accumulator)->add(value, element->time_and_arrival());
    ++accumulator;
  }
  if (plan_.knows_members) members_.insert(base::hash(0, element->identity())) = {element, group};
}

[[gnu::flatten]] void KeyedSummary::remove(const Element* element) {
  const expr::Scope scope = scope_of(element);
  if (!read_key(plan_.key, scope)) return;
  if (plan_.knows_members) {
    members_.erase(*members_.find(base::hash(0, element->identity()),
                                  [element](const Member& member) { return member.element == element; }));
  }
  Group& group = *find_group();
  assert(group.size > 0 && &group == recent_);
  --group.size;
  if (group.size == 0) {
    recent_ = nullptr;
    groups_.erase(group);
    return;
  }
  for (auto accumulator = group.columns.begin(); const aggregate::Column& column : plan_.columns) {
    if (const Value value = column.value(scope); !value.missing())
      (*accumulator)->remove(value, element->time_and_arrival());
    ++accumulator;
  }
}

[[gnu::flatten]] Value KeyedSummary::answer(const plan::KeptAggregate& aggregate, const expr::Scope& scope,
                                            std::string* room) {
  Group* const group =
      (!aggregate.word || (*aggregate.word)(scope)) && read_key(aggregate.key, scope) ? find_group() : nullptr;
  if (group && !aggregate.left_out.empty()) return answer_without_some(*group, aggregate, scope, room);
  return (group ? *group : none_).columns[aggregate.column]->answer(aggregate.question, room);
}

/// Takes them out, and puts them back.
[[gnu::noinline]] Value KeyedSummary::answer_without_some(Group& group, const plan::KeptAggregate& aggregate,
                                                          const expr::Scope& scope, std::string* room) {
  boost::container::small_vector<const Element*, 2> left_out;
  for (const std::uint32_t variable : aggregate.left_out) {
    const Value identity = scope.bound[variable]->identity();
    const Member* const member = members_.find(base::hash(0, identity), [&](const Member& one) {
      return one.group == &group && base::equal(one.element->identity(), identity);
    });
    if (member && std::ranges::count(left_out, member->element) == 0) left_out.push_back(member->element);
  }
  aggregate::Accumulator& accumulator = *group.columns[aggregate.column];
  const auto for_each_value = [&](auto change) {
    for (const Element* element : left_out) {
      const Value value = plan_.columns[aggregate.column].value(scope_of(element));
      if (!value.missing()) (accumulator.*change)(value, element->time_and_arrival());
    }
  };
  for_each_value(&aggregate::Accumulator::remove);
  const Value answer = accumulator.answer(aggregate.question, room);
  for_each_value(&aggregate::Accumulator::add);
  return answer;
}

}  // namespace infuse::join
