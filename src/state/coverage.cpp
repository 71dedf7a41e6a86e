#include "state/coverage.hpp"

namespace infuse::state {
namespace {

Coverage::OfConstraint coverage_of(const plan::RequiredValues& required, std::span<const std::uint64_t> counts,
                                   const language::Program& program, const store::Stores& stores) {
  Coverage::OfConstraint coverage;
  bool has_records = false;

  // Several tests and contexts can count one record, so a field takes the greatest count and not the sum.
  const auto note = [&coverage](const std::string& field, std::uint64_t records) {
    if (records > 0) coverage.lacking[field] = std::max(coverage.lacking[field], records);
  };
  const auto is_never_decided = [&](const std::vector<plan::RequiredValue>& values) {
    bool never = false;
    for (const plan::RequiredValue& value : values) {
      const std::uint64_t lacking = counts[value.lacking];
      const bool all_lack_it = lacking > 0 && lacking == counts[value.reaching];
      if (all_lack_it || !value.may_have_gaps) note(value.field, lacking);
      has_records |= counts[value.reaching] > 0;
      never |= all_lack_it;
    }
    return never;
  };

  bool is_blocked = is_never_decided(required.of_premises);
  for (const auto& [type, field] : required.of_contexts) {
    const store::Store* const store = stores.of_type(type);
    if (!store || !store->always_lacked(field)) continue;
    note(program.records[type].fields[field].name, store->made());
    is_blocked = true;
  }
  const auto never_decided = std::ranges::count_if(required.of_tests, is_never_decided);
  is_blocked |= never_decided > 0 && std::cmp_equal(never_decided, required.of_tests.size());
  coverage.has_decided = has_records && !is_blocked;
  return coverage;
}

}  // namespace

void Coverage::add(const language::Program& program, const plan::Plan& plan, const store::Stores& stores,
                   std::span<const std::uint64_t> start) {
  std::vector<std::uint64_t> counts = stores.counters();
  for (std::size_t counter = 0; counter < start.size(); ++counter) counts[counter] -= start[counter];
  for (std::size_t number = 0; number < plan.required.size(); ++number) {
    const OfConstraint more = coverage_of(plan.required[number], counts, program, stores);
    OfConstraint& all = constraints[program.constraint_infos[number].name];
    all.has_decided |= more.has_decided;
    for (const auto& [field, records] : more.lacking) all.lacking[field] += records;
  }
}

std::vector<Undecided> Coverage::undecided(std::span<const ConstraintInfo> declared) const {
  std::vector<Undecided> all;
  for (const ConstraintInfo& constraint : declared) {
    const OfConstraint& own = constraints.at(constraint.name);
    if (!own.lacking.empty()) all.push_back({constraint.name, !own.has_decided, own.lacking});
  }
  return all;
}

}  // namespace infuse::state
