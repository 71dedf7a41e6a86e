#include "c/results.hpp"

#include <algorithm>

namespace infuse::c {
namespace {

infuse_fate fate_of(const Verdict& verdict) {
  if (verdict.passed()) return verdict.passed_unchecked() ? INFUSE_PASSED_UNCHECKED : INFUSE_PASSED;
  return verdict.kind == Verdict::Kind::dropped ? INFUSE_DROPPED : INFUSE_WITHDRAWN;
}

}  // namespace

std::int64_t microseconds_of(std::optional<Time> time) {
  return time ? time->time_since_epoch().count() : INFUSE_NO_TIME;
}

const char* Results::copy(std::string_view text) {
  char* const own = array<char>(text.size() + 1);
  own[text.copy(own, text.size())] = '\0';
  return own;
}

infuse_value Results::of(Value value) {
  if (value.missing()) return infuse_missing();
  switch (*value.type()) {
    case Type::real:
      return infuse_real(value.get<double>());
    case Type::integer:
      return infuse_int(value.get<std::int64_t>());
    case Type::boolean:
      return infuse_bool(value.get<bool>());
    case Type::time:
      return infuse_time(microseconds_of(value.get<Time>()));
    case Type::duration:
      return infuse_duration(value.get<Duration>().count());
    case Type::text:
      break;
  }
  const auto text = value.get<std::string_view>();
  return {.type = INFUSE_TEXT, .text = copy(text), .size = text.size()};
}

infuse_record Results::of(const Record& record) {
  const RecordInfo& type = record.info();
  const std::size_t count = type.fields.size() + type.computed.size();
  auto* const fields = array<infuse_field>(count);
  std::size_t place = 0;
  for (const Value value : record.values()) {
    fields[place] = {type.fields[place].name.c_str(), of(value)};
    ++place;
  }
  for (const FieldInfo& field : type.computed) fields[place++] = {field.name.c_str(), of(record[field.name])};
  return {type.name.c_str(), copy(record.id()), record.tag(), fields, count};
}

infuse_violation Results::of(const Violation& violation) {
  const std::size_t count = violation.bindings().size();
  auto* const bindings = array<infuse_binding>(count);
  std::ranges::transform(violation.bindings(), bindings, [this](const Binding& binding) {
    return infuse_binding{copy(binding.variable), of(binding.record)};
  });
  return {violation.constraint().c_str(), violation.message().c_str(), copy(violation.reason()), bindings, count};
}

infuse_event Results::of(const Event& event) {
  return {event.raised(), microseconds_of(event.time), of(event.violation)};
}

infuse_alarm Results::of(const Alarm& alarm) {
  auto* const key = array<infuse_value>(alarm.key().size());
  std::ranges::transform(alarm.key(), key, [this](Value part) { return of(part); });
  return {.open = true,
          .time = INFUSE_NO_TIME,
          .since = microseconds_of(alarm.since()),
          .name = alarm.info().name.c_str(),
          .severity = alarm.info().severity.c_str(),
          .message = alarm.message().c_str(),
          .cause = "",
          .key = key,
          .key_count = alarm.key().size(),
          .violation = of(alarm.violation())};
}

infuse_alarm Results::of(const AlarmEvent& event) {
  infuse_alarm alarm = of(event.alarm);
  alarm.open = event.opened();
  alarm.time = microseconds_of(event.time);
  if (event.cause) alarm.cause = copy(name_of(*event.cause));
  return alarm;
}

infuse_flag Results::of(const FieldFlag& flag) {
  auto* const tests = array<const char*>(flag.tests.size());
  std::ranges::transform(flag.tests, tests, [this](std::string_view test) { return copy(test); });
  return {copy(flag.field), static_cast<int>(flag.flag), tests, flag.tests.size()};
}

infuse_verdict Results::of(const Verdict& verdict) {
  const std::vector<FieldFlag> given = verdict.flags();
  auto* const flags = array<infuse_flag>(given.size());
  std::ranges::transform(given, flags, [this](const FieldFlag& flag) { return of(flag); });
  const infuse_violation* const cause =
      verdict.cause ? std::construct_at(array<infuse_violation>(1), of(*verdict.cause)) : nullptr;
  return {fate_of(verdict), microseconds_of(verdict.time), of(verdict.record), flags, given.size(), cause};
}

infuse_refusal Results::of(const Refusal& refusal) {
  return {copy(name_of(refusal.reason)), refusal.message.c_str(), refusal.field.c_str(), refusal.id.c_str(),
          refusal.tag};
}

}  // namespace infuse::c
