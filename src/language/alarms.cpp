#include <fmt/format.h>

#include "language/program.hpp"
#include "syntax/units.hpp"

#include "syntax/text.hpp"

namespace infuse::language {
namespace {

std::optional<std::uint32_t> find_field(const RecordInfo& record, std::string_view name) {
  for (std::uint32_t index = 0; index < field_count(record); ++index) {
    if (field_at(record, index).name == name) return index;
  }
  return std::nullopt;
}

void require_field(const std::string& field, const Program& program) {
  std::vector<std::string_view> known;
  for (const RecordInfo& record : program.records) {
    for (std::size_t index = 0; index < field_count(record); ++index) known.push_back(field_at(record, index).name);
  }
  if (std::ranges::count(known, field) == 0)
    throw UsageError(
        syntax::printable(fmt::format("no record type has a field '{}'{}", field, syntax::did_you_mean(field, known))));
}

/// Whether the constraint judges each record once, and that record alone says which key it is evidence for.
bool each_record_has_its_key(const Alarm& alarm, const Program& program) {
  const Constraint& constraint = program.constraints[alarm.constraint];
  if (!is_momentary(constraint, program)) return false;
  if (!alarm.by_field) return true;
  const std::vector<std::uint32_t> bound = listed(links_of(constraint));
  const auto has_field = [&](std::uint32_t variable) { return (*alarm.by_field)[variable].has_value(); };
  return std::ranges::none_of(bound, has_field) || std::ranges::all_of(bound, [&](std::uint32_t variable) {
           return has_field(variable) || !program.contexts[constraint.variables[variable].context].window.momentary;
         });
}

}  // namespace

void add_alarms_by(const std::string& field, std::optional<Duration> clear_after, Program& program) {
  if (!field.empty()) require_field(field, program);
  if (clear_after && (clear_after < Duration::zero() || clear_after > syntax::max_duration))
    throw UsageError("an alarm clears after 0s to 10,000 years");
  program.alarms_by = field;
  std::vector<bool> has_one(program.constraints.size());
  for (const Alarm& alarm : program.alarms) has_one[alarm.constraint] = true;
  for (std::uint32_t number = 0; number < has_one.size(); ++number) {
    if (has_one[number]) continue;
    const auto& [name, message] = program.constraint_infos[number];
    program.alarm_infos.push_back({name, name, std::string{default_severity}});
    Alarm& alarm = program.alarms.emplace_back(
        Alarm{.constraint = number, .variables = program.constraints[number].variables, .message = {{message}}});
    if (!field.empty()) {
      alarm.by_field.emplace();
      program.alarm_infos.back().key_fields = {field};
    }
    for (const Variable& variable : alarm.variables) {
      alarm.aliases.push_back(static_cast<std::uint32_t>(alarm.aliases.size()));
      if (alarm.by_field) alarm.by_field->push_back(find_field(*program.context_infos[variable.context].record, field));
    }
    alarm.closes_at_good_record = !clear_after && each_record_has_its_key(alarm, program);
    if (!alarm.closes_at_good_record) alarm.clear_after = clear_after.value_or(std::chrono::minutes{1});
  }
}

}  // namespace infuse::language
