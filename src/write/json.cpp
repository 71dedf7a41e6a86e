#include "write/json.hpp"

namespace infuse {
namespace {

using io::json_of;
using syntax::Json;

void add_location(std::uint64_t tag, const JsonOptions& options, Json& object) {
  if (!options.locate) return;
  const Location location = options.locate(tag);
  object.add("file", location.file).add("line", location.line);
}

void add_record(RecordView record, const JsonOptions& options, Json& object) {
  object.add("id", record.id());
  if (options.details) add_location(record.tag(), options, object);
  Json fields = Json::object();
  for (std::size_t place = 0; place < record.values().size(); ++place)
    fields.add(record.info().fields[place].name, json_of(record.values()[place]));
  for (const FieldInfo& field : record.info().computed) fields.add(field.name, json_of(record[field.name]));
  object.add("fields", fields);
}

Json bindings_of(const Violation& violation, const JsonOptions& options) {
  return Json::array(violation.bindings(), [&options](const Binding& binding) {
    Json object = Json::object({{"variable", binding.variable}, {"context", binding.context}});
    add_record(binding.record, options, object);
    return object;
  });
}

Json flags_of(const std::vector<FieldFlag>& flags) {
  Json object = Json::object();
  for (const auto& [field, flag, tests] : flags) {
    const Json names = Json::array(tests, [](std::string_view test) { return Json{test}; });
    object.add(field, Json::object({{"flag", static_cast<std::uint64_t>(flag)}, {"tests", names}}));
  }
  return object;
}

Json null_if_empty(const std::string& text) { return text.empty() ? Json{} : Json{text}; }

}  // namespace

std::string to_json(Value value) {
  if (value.missing()) return "null";
  if (value.type() == Type::duration) return to_string(value.get<std::chrono::duration<double>>().count());
  return value.type() == Type::time ? syntax::json_quoted(to_string(value)) : to_string(value);
}

std::string to_json(const Event& event, const JsonOptions& options) {
  const Violation& violation = event.violation;
  Json object = Json::object({{"event", event.raised() ? "raised" : "cleared"},
                              {"constraint", violation.constraint()},
                              {"time", json_of(event.time)}});
  if (options.details) object.add("message", violation.message());
  if (options.details && event.raised()) object.add("reason", violation.reason());
  object.add("bindings", bindings_of(violation, options));
  return std::move(object).text();
}

std::string to_json(const AlarmEvent& event, const JsonOptions& options) {
  const Alarm& alarm = event.alarm;
  Json object = Json::object({{"event", event.opened() ? "opened" : "closed"},
                              {"alarm", alarm.info().name},
                              {"constraint", alarm.info().constraint},
                              {"severity", alarm.info().severity},
                              {"key", Json::array(alarm.key(), json_of)},
                              {"time", json_of(event.time)},
                              {"since", json_of(alarm.since())}});
  if (event.opened()) {
    object.add("message", alarm.message());
    if (options.details) object.add("reason", alarm.violation().reason());
    object.add("bindings", bindings_of(alarm.violation(), options));
  } else {
    object.add("violations", alarm.violations()).add("cause", name_of(event.cause.value()));
  }
  return std::move(object).text();
}

std::string to_json(const Verdict& verdict, const JsonOptions& options) {
  Json object = Json::object({{"event", name_of(verdict.kind)}});
  if (verdict.cause) object.add("constraint", verdict.cause->constraint());
  object.add("time", json_of(verdict.time));
  if (verdict.passed_unchecked()) object.add("unchecked", true);
  if (verdict.cause && options.details)
    object.add("message", verdict.cause->message()).add("reason", verdict.cause->reason());
  add_record(verdict.record, options, object);
  if (const std::vector<FieldFlag> flags = verdict.flags(); !flags.empty()) object.add("flags", flags_of(flags));
  return std::move(object).text();
}

std::string to_json(const Refusal& refusal, const JsonOptions& options) {
  Json object = Json::object({{"event", "refused"}, {"id", null_if_empty(refusal.id)}});
  add_location(refusal.tag, options, object);
  object.add("reason", name_of(refusal.reason)).add("field", null_if_empty(refusal.field));
  object.add("message", refusal.message);
  return std::move(object).text();
}

}  // namespace infuse
