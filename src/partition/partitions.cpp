#include "partition/partitions.hpp"

#include <fmt/ranges.h>

#include "partition/partition_keys.hpp"

namespace infuse::partition {
namespace {

struct Bundle {
  Partitioning::By by = Partitioning::By::nothing;
  std::vector<std::size_t> constraints;
  std::set<Input> inputs;
  PartitionKeys partition_keys;
  std::optional<Duration> reach;
  std::string obstacle;
};

/// A drop bears on every constraint that is resolved or reads a `passed` context, so those stay together. So do the
/// tests of one record type, which together make its flags. They bear on its `passed` contexts too.
std::vector<std::vector<std::size_t>> inseparable_sets(const language::Program& program) {
  const auto is_passed = [&](std::uint32_t context) { return program.contexts[context].window.passed; };
  const auto sees_drops = [&](std::size_t number) {
    return program.constraints[number].resolution ||
           (program.has_verdicts() && std::ranges::any_of(Needs{{&number, 1}, program}.contexts, is_passed));
  };

  std::vector<std::vector<std::size_t>> sets(1);
  std::map<std::size_t, std::vector<std::size_t>> tests_by_type;
  for (std::size_t number = 0; number < program.constraints.size(); ++number) {
    const language::Constraint& constraint = program.constraints[number];
    if (constraint.test) {
      tests_by_type[program.type_of(constraint.variables.front().context)].push_back(number);
    } else {
      (sees_drops(number) ? sets.front() : sets.emplace_back()).push_back(number);
    }
  }
  for (const auto& [type, tests] : tests_by_type) {
    const bool joins_drops =
        program.computations[type].checks.front().passed_value || std::ranges::any_of(tests, sees_drops);
    std::ranges::copy(tests, std::back_inserter(joins_drops ? sets.front() : sets.emplace_back()));
  }

  std::ranges::sort(sets.front());
  if (sets.front().empty()) sets.erase(sets.begin());
  return sets;
}

Bundle bundle_of(std::vector<std::size_t> constraints, const language::Program& program) {
  const Needs needs{constraints, program};
  Bundle bundle{.constraints = std::move(constraints), .inputs = needs.inputs};
  // One that can be false with no record is raised by the first step, whatever that brings.
  const auto needs_a_record = [&](std::size_t number) {
    return always_binds_one(program.constraints[number].formula, ~language::Variables{0});
  };
  bundle.partition_keys = find_partition_keys(bundle.constraints, needs, program);
  for (std::size_t type = 0; type < program.records.size() && bundle.partition_keys.usable.empty(); ++type) {
    if (program.records[type].fed && !std::ranges::all_of(bundle.constraints, needs_a_record))
      bundle.inputs.insert({false, type});
  }
  for (const Input input : bundle.inputs) {
    if (input.managed || record_of(input, program).time_field()) continue;
    bundle.obstacle = fmt::format("{} has no time to put its records in order", record_of(input, program).name);
    return bundle;
  }
  if (needs.unbounded.empty()) bundle.reach = needs.reach;
  bundle.by = !bundle.partition_keys.usable.empty() ? Partitioning::By::key
              : bundle.reach                        ? Partitioning::By::time
                                                    : Partitioning::By::nothing;
  bundle.obstacle = fmt::format("{}, and {}", bundle.partition_keys.obstacle, needs.unbounded);
  return bundle;
}

bool absorb(const Bundle& more, Bundle& bundle) {
  if (more.by != bundle.by || more.by == Partitioning::By::nothing) return false;
  if (more.by == Partitioning::By::key) {
    std::vector<PartitionKey> common = bundle.partition_keys.usable;
    std::erase_if(common, [&](const PartitionKey& partition_key) {
      return std::ranges::count(more.partition_keys.usable, partition_key) == 0;
    });
    if (common.empty()) return false;
    bundle.partition_keys.usable = std::move(common);
  }
  bundle.constraints.insert(bundle.constraints.end(), more.constraints.begin(), more.constraints.end());
  bundle.inputs.insert(more.inputs.begin(), more.inputs.end());
  bundle.reach = std::max(bundle.reach, more.reach);
  return true;
}

Partitioning partitioning_of(Bundle bundle, const language::Program& program) {
  std::ranges::sort(bundle.constraints);
  Partitioning partitioning{.by = bundle.by, .constraints = std::move(bundle.constraints)};
  std::vector<std::string> keys, copied;
  for (const Input input : bundle.inputs) {
    const RecordInfo& record = record_of(input, program);
    const std::string& name = input.managed ? program.context_infos[input.number].name : record.name;
    std::vector<std::string>& fields = (input.managed ? partitioning.contexts : partitioning.types)[name];
    for (const PartitionKey& partition_key : bundle.partition_keys.usable) {
      if (partitioning.by == Partitioning::By::key && partition_key.contains(input))
        fields.push_back(record.fields[partition_key.at(input)].name);
    }
    if (!fields.empty()) keys.push_back(fmt::format("{} of {}", fmt::join(fields, ", "), name));
    if (fields.empty() && input.managed) copied.push_back(name);
  }
  if (partitioning.by == Partitioning::By::time) partitioning.overlap = *bundle.reach;
  partitioning.description = partitioning.by == Partitioning::By::nothing ? "in no exact way, since " + bundle.obstacle
                             : partitioning.by == Partitioning::By::key
                                 ? fmt::format("by key ({})", fmt::join(keys, "; "))
                                 : "by slices of time that overlap by " + to_string(partitioning.overlap);
  if (partitioning.by != Partitioning::By::nothing && !copied.empty())
    partitioning.description += fmt::format(", with all of {} in each part", fmt::join(copied, " and "));
  return partitioning;
}

}  // namespace

std::vector<Partitioning> partitionings(const language::Program& program) {
  std::vector<Bundle> apart, together;
  for (std::vector<std::size_t>& constraints : inseparable_sets(program))
    apart.push_back(bundle_of(std::move(constraints), program));
  // Those with the least choice go first.
  std::ranges::stable_sort(apart, {}, [](const Bundle& bundle) { return bundle.partition_keys.usable.size(); });
  const bool has_slices = std::ranges::count(apart, Partitioning::By::time, &Bundle::by) > 0;
  for (Bundle& bundle : apart) {
    if (has_slices && bundle.reach && bundle.partition_keys.any_would_do) bundle.by = Partitioning::By::time;
    const auto takes_it = [&bundle](Bundle& other) { return absorb(bundle, other); };
    if (bundle.by == Partitioning::By::nothing || std::ranges::none_of(together, takes_it))
      together.push_back(std::move(bundle));
  }
  std::vector<Partitioning> all(together.size());
  std::ranges::transform(together, all.begin(), [&](const Bundle& bundle) { return partitioning_of(bundle, program); });
  return all;
}

void keep_only(std::span<const std::size_t> constraints, language::Program& program) {
  const std::set<std::uint32_t> needed = Needs{constraints, program}.contexts;
  const auto is_kept = [constraints](std::size_t number) { return std::ranges::binary_search(constraints, number); };
  const auto keep_where = [](auto& items, const auto& test) {
    std::remove_reference_t<decltype(items)> kept;
    for (std::size_t place = 0; place < items.size(); ++place) {
      if (test(place)) kept.push_back(items[place]);
    }
    items = std::move(kept);
  };
  const auto is_alarm_kept = [&](std::size_t place) { return is_kept(program.alarms[place].constraint); };
  keep_where(program.alarm_infos, is_alarm_kept);
  keep_where(program.alarms, is_alarm_kept);
  keep_where(program.resolutions, [&](std::size_t place) { return is_kept(program.resolutions[place].constraint); });
  keep_where(program.constraints, is_kept);
  keep_where(program.constraint_infos, is_kept);

  const auto renumber = [constraints](std::uint32_t& number) {
    number = static_cast<std::uint32_t>(std::ranges::lower_bound(constraints, number) - constraints.begin());
  };
  for (language::Alarm& alarm : program.alarms) renumber(alarm.constraint);
  for (std::size_t place = 0; language::Resolution & resolution : program.resolutions) {
    renumber(resolution.constraint);
    program.constraints[resolution.constraint].resolution = place++;
  }
  if (program.resolutions.empty()) {
    program.contexts.resize(program.first_view);
    program.context_infos.resize(program.first_view);
  }
  for (std::uint32_t context = 0; context < program.contexts.size(); ++context) {
    const std::uint32_t original = context % program.first_view;
    if (original < program.declared_contexts && !program.context_infos[context].managed && !needed.contains(original))
      program.contexts[context].where = language::connect(language::Op::any, {});
  }
}

}  // namespace infuse::partition
