// How a Driver connects a machine's sensors to the fields and the alarms of some rules. Programs do not use it
// directly.
#pragma once

#include <algorithm>
#include <sstream>
#include <utility>

#include <infuse/adapt/runner.hpp>
#include <infuse/diagnostic.hpp>
#include <infuse/rules.hpp>

namespace infuse::adapt::wiring {

/// One sensor.
struct SensorBinding {
  std::string sensor;
  std::vector<std::string> fields{};
  std::vector<std::string> alarms{};
};

inline std::pair<Type, std::string_view> type_of(const VariableValue& variable) {
  if (std::holds_alternative<bool>(variable.value)) return {Type::boolean, "true or false"};
  if (std::holds_alternative<double>(variable.value)) return {Type::real, "a number"};
  return {Type::text, "a choice"};
}

/// Returns what is wrong with the variable, if anything.
inline std::string connect(const VariableValue& variable, SensorBinding& feed, const RecordInfo* record,
                           const Rules& rules) {
  std::vector<std::string_view> names;
  std::optional<Type> type;
  if (record) {
    for (const auto* fields : {&record->fields, &record->computed}) {
      for (const FieldInfo& field : *fields) {
        if (names.emplace_back(field.name) == variable.name) type = field.type;
      }
    }
  }
  bool is_alarm = false;
  for (const AlarmInfo& alarm : rules.alarms()) is_alarm |= names.emplace_back(alarm.name) == variable.name;

  std::ostringstream fault;
  const auto [wanted, noun] = type_of(variable);
  if (is_alarm && type) {
    fault << "is both an alarm and a field of " << feed.sensor << "; rename one of them";
  } else if (is_alarm) {
    if (wanted != Type::boolean) fault << "is " << noun << " here, but an alarm is true or false";
    feed.alarms.push_back(variable.name);
  } else if (!type) {
    fault << "is neither an alarm nor a field of " << (record ? "" : "a record type named ") << feed.sensor
          << infuse::detail::did_you_mean(variable.name, names);
  } else if (!infuse::detail::converts(*type, wanted)) {
    fault << "is " << noun << " here, but its field in " << feed.sensor << " has the type " << *type;
  } else if (!record->fed) {
    fault << "can never change, since no context or constraint of the rules takes a " << feed.sensor;
  } else {
    feed.fields.push_back(variable.name);
  }
  return fault.str();
}

/// Throws LoadError for each sensor variable that the rules cannot give.
inline std::vector<SensorBinding> connect(const Machine& machine, const Rules& rules) {
  std::vector<SensorBinding> feeds;
  std::vector<Diagnostic> faults;
  for (const auto& [initial, sensor, line, column] : machine.variables()) {
    if (sensor.empty()) continue;
    const auto found = std::ranges::find(rules.records(), sensor, &RecordInfo::name);
    const RecordInfo* record = found == rules.records().end() ? nullptr : &*found;
    if (feeds.empty() || feeds.back().sensor != sensor) feeds.push_back({sensor});
    const std::string fault = connect(initial, feeds.back(), record, rules);
    if (!fault.empty()) faults.push_back({machine.file(), line, column, "'" + initial.name + "' " + fault, {}});
  }
  if (!faults.empty()) throw LoadError{std::move(faults)};
  return feeds;
}

/// Throws UsageError unless a record type that the rules take has the field.
inline void require_key_field(const std::string& field, const Rules& rules) {
  std::vector<std::string_view> names;
  for (const RecordInfo& record : rules.records()) {
    if (record.fed && record.places.contains(field)) return;
    for (const FieldInfo& own : record.fields) names.push_back(own.name);
  }
  throw UsageError("there is to be a machine for each '" + field + "', and the rules take no record with that field" +
                   infuse::detail::did_you_mean(field, names));
}

}  // namespace infuse::adapt::wiring
