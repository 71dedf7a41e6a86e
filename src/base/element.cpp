#include "base/element.hpp"

#include <algorithm>

#include "base/values.hpp"

namespace infuse::base {

bool is_same(const Element& a, const Element& b) {
  if (&a == &b) return true;
  const auto alike = [](Value x, Value y) { return x.type() == y.type() && is_same_key(x, y); };
  if (a.arrival != b.arrival || !alike(a.id, b.id)) return false;
  const std::vector<FieldInfo>&own = a.record->fields, &others = b.record->fields;
  if (!a.is_inherited() && !b.is_inherited())
    return std::ranges::equal(std::span{a.values(), own.size()}, std::span{b.values(), others.size()}, alike);
  // A reload may have added, moved or removed fields.
  return std::ranges::all_of(own, [&](const FieldInfo& field) {
    const auto other = std::ranges::find(others, field.name, &FieldInfo::name);
    return other == others.end() || alike(a.values()[&field - own.data()], b.values()[other - others.begin()]);
  });
}

}  // namespace infuse::base
