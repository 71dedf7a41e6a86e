#include "write/events.hpp"

#include <fmt/color.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include <infuse/detail/insight.hpp>
#include <infuse/detail/text.hpp>

#include "write/episodes_csv.hpp"

namespace infuse::io {
namespace {

using detail::json_quoted;
using detail::printable;

void append_link(const Violation& violation, std::string& out) {
  constexpr std::string_view punctuation = "(){},\\";
  out += printable(violation.constraint(), punctuation);
  out += "(VIOLATED,{";
  for (const Binding& binding : violation.bindings()) {
    out += &binding == violation.bindings().data() ? "(" : ",(";
    out += printable(binding.variable, punctuation);
    out += ',';
    out += printable(binding.record.id(), punctuation);
    out += ')';
  }
  out += "})\n";
}

void append_record(RecordView record, const EventWriter& writer, std::string& out) {
  const auto to = std::back_inserter(out);
  fmt::format_to(to, R"("id":{},)", json_quoted(record.id()));
  if (const auto [file, line] = Place::of(record.tag()); writer.details)
    fmt::format_to(to, R"("file":{},"line":{},)", json_quoted(writer.files[file]), line);
  out += R"("fields":{)";
  auto append = [to, comma = ""](const FieldInfo& field, Value value) mutable {
    fmt::format_to(to, "{}{}:{}", std::exchange(comma, ","), json_quoted(field.name), json_value(value));
  };
  for (std::size_t i = 0; i < record.values().size(); ++i) append(record.info().fields[i], record.values()[i]);
  for (const FieldInfo& field : record.info().computed) append(field, record[field.name]);
  out += '}';
}

void append_bindings(const Violation& violation, const EventWriter& writer, std::string& out) {
  out += R"("bindings":[)";
  for (const char* separator = ""; const auto& [variable, context, record] : violation.bindings()) {
    fmt::format_to(std::back_inserter(out), R"({}{{"variable":{},"context":{},)", std::exchange(separator, ","),
                   json_quoted(variable), json_quoted(context));
    append_record(record, writer, out);
    out += '}';
  }
  out += ']';
}

void append_json(const Verdict& verdict, const EventWriter& writer, std::string& out) {
  const auto to = std::back_inserter(out);
  fmt::format_to(to, R"({{"event":"{}",)", detail::name_of(verdict.kind));
  if (verdict.cause) fmt::format_to(to, R"("constraint":{},)", json_quoted(verdict.cause->constraint()));
  fmt::format_to(to, R"("time":{},)", json_value(verdict.time));
  if (verdict.passed_unchecked()) out += R"("unchecked":true,)";
  if (verdict.cause && writer.details) {
    fmt::format_to(to, R"("message":{},"reason":{},)", json_quoted(verdict.cause->message()),
                   json_quoted(verdict.cause->reason()));
  }
  append_record(verdict.record, writer, out);
  out += "}\n";
}

void append_json(const Event& event, const EventWriter& writer, std::string& out) {
  const auto to = std::back_inserter(out);
  fmt::format_to(to, R"({{"event":"{}","constraint":{},"time":{},)", event.raised() ? "raised" : "cleared",
                 json_quoted(event.violation.constraint()), json_value(event.time));
  if (writer.details) fmt::format_to(to, R"("message":{},)", json_quoted(event.violation.message()));
  if (writer.details && event.raised()) fmt::format_to(to, R"("reason":{},)", json_quoted(event.violation.reason()));
  append_bindings(event.violation, writer, out);
  out += "}\n";
}

void append_json(const AlarmEvent& event, const EventWriter& writer, std::string& out) {
  const auto to = std::back_inserter(out);
  const Alarm& alarm = event.alarm;
  std::vector<std::string> key(alarm.key().size());
  std::ranges::transform(alarm.key(), key.begin(), json_value);
  fmt::format_to(to, R"({{"event":"{}","alarm":{},"constraint":{},"severity":{},"key":[{}],"time":{},"since":{},)",
                 event.opened() ? "opened" : "closed", json_quoted(alarm.info().name),
                 json_quoted(alarm.info().constraint), json_quoted(alarm.info().severity), fmt::join(key, ","),
                 json_value(event.time), json_value(alarm.since()));
  if (event.opened()) {
    fmt::format_to(to, R"("message":{},)", json_quoted(alarm.message()));
    if (writer.details) fmt::format_to(to, R"("reason":{},)", json_quoted(alarm.violation().reason()));
    append_bindings(alarm.violation(), writer, out);
  } else {
    fmt::format_to(to, R"("violations":{},"cause":"{}")", alarm.violations(), name_of(event.cause.value()));
  }
  out += "}\n";
}

/// In its largest unit and the next: `2h 10min`.
std::string roughly(Duration duration) {
  using namespace std::chrono;
  for (const auto& [large, small] : {std::pair<Duration, Duration>{days{1}, hours{1}}, {1h, 1min}, {1min, 1s}}) {
    if (duration < large) continue;
    const Duration whole = duration / large * large, rest = duration % large / small * small;
    return rest == 0s ? to_string(whole) : fmt::format("{} {}", to_string(whole), to_string(rest));
  }
  return fmt::format("{}s", std::chrono::duration<double>{duration}.count());
}

class Text {
 public:
  explicit Text(const EventWriter& writer) : writer_(writer) {}

  std::string of(const Event& event) && {
    head(event.violation.constraint(), event.raised(), event.raised() ? "" : " cleared", event.time);
    if (event.raised()) {
      note_lateness(event.violation, event.time);
      body(event.violation.message(), event.violation);
    } else {
      for (const char* separator = ": "; const Binding& binding : event.violation.bindings())
        text_ << std::exchange(separator, ", ") << printable(binding.variable) << " = " << place(binding.record);
    }
    text_ << '\n';
    return std::move(text_).str();
  }

  std::string of(const AlarmEvent& event) && {
    const Alarm& alarm = event.alarm;
    head(detail::name_with_key(alarm), event.opened(), event.opened() ? " opened" : " closed", event.time);
    if (event.opened()) {
      text_ << " (" << printable(alarm.info().severity);
      if (alarm.since() && alarm.since() != event.time) text_ << ", failing since " << Value{alarm.since()};
      text_ << ')';
      note_lateness(alarm.violation(), event.time);
      body(alarm.message(), alarm.violation());
    } else {
      text_ << fmt::format(", after {} violation{}", alarm.violations(), alarm.violations() == 1 ? "" : "s");
      if (alarm.since()) text_ << " in " << roughly(*event.time - *alarm.since());
      text_ << detail::unusual_cause(event);
    }
    text_ << '\n';
    return std::move(text_).str();
  }

  std::string of(const Verdict& verdict) && {
    head(std::string{detail::name_of(verdict.kind)}, !verdict.passed(),
         verdict.cause ? " by " + printable(verdict.cause->constraint()) : "", verdict.time);
    if (verdict.passed_unchecked()) text_ << " (too late to be checked in full)";
    text_ << ": " << place(verdict.record, ":") << ' ' << verdict.record << '\n';
    return std::move(text_).str();
  }

 private:
  [[nodiscard]] std::string styled(fmt::text_style style, const std::string& text) const {
    return writer_.colour ? fmt::format(style, "{}", text) : text;
  }

  [[nodiscard]] std::string place(RecordView record, std::string_view after = "") const {
    return styled(fg(fmt::terminal_color::cyan), printable(place_of(record, writer_.files)).append(after));
  }

  void head(const std::string& name, bool is_bad, std::string_view verb, std::optional<Time> time) {
    text_ << styled(fg(is_bad ? fmt::terminal_color::red : fmt::terminal_color::green) | fmt::emphasis::bold,
                    printable(name))
          << verb;
    if (time) text_ << " at " << Value{time};
  }

  /// The headline has the clock, which a reader would take for the time of the fault.
  void note_lateness(const Violation& violation, std::optional<Time> clock) {
    for (const Binding& binding : violation.bindings()) {
      if (const std::optional<Time> own = detail::time_if_late(binding.record); own && own != clock)
        text_ << " (" << printable(binding.variable) << " came late, with the time " << Value{own} << ')';
    }
  }

  void body(const std::string& message, const Violation& violation) {
    if (!message.empty()) text_ << ": " << printable(message);
    for (const Binding& binding : violation.bindings()) text_ << "\n  " << place(binding.record, ":") << ' ' << binding;
    if (const std::string reason = violation.reason(); !reason.empty()) text_ << "\n  because " << printable(reason);
  }

  const EventWriter& writer_;
  std::ostringstream text_;
};

}  // namespace

std::string json_value(Value value) {
  if (value.missing()) return "null";
  if (value.type() == Type::duration) return to_string(value.get<std::chrono::duration<double>>().count());
  return value.type() == Type::time ? json_quoted(to_string(value)) : to_string(value);
}

void EventWriter::append(const Refusal& refusal, std::string& out) const {
  if (format != OutputFormat::json) return;
  const auto unless_empty = [](const std::string& text) { return text.empty() ? "null" : json_quoted(text); };
  const Place place = Place::of(refusal.tag);
  fmt::format_to(std::back_inserter(out),
                 R"({{"event":"refused","id":{},"file":{},"line":{},"reason":"{}","field":{},"message":{}}}{})",
                 unless_empty(refusal.id), json_quoted(files[place.file]), place.line, name_of(refusal.reason),
                 unless_empty(refusal.field), json_quoted(refusal.message), '\n');
}

void EventWriter::append(const Event& event, std::string& out) const {
  if (format == OutputFormat::json) append_json(event, *this, out);
  if (format == OutputFormat::text) out += Text{*this}.of(event);
  if (format == OutputFormat::links && event.raised()) append_link(event.violation, out);
}

void EventWriter::append(const AlarmEvent& event, std::string& out) const {
  if (format == OutputFormat::json) append_json(event, *this, out);
  if (format == OutputFormat::text) out += Text{*this}.of(event);
  if (format == OutputFormat::csv && !event.opened()) append_episode(event.alarm, event.time, out);
}

void EventWriter::append(const Verdict& verdict, std::string& out) const {
  if (format == OutputFormat::json) append_json(verdict, *this, out);
  if (format == OutputFormat::text) out += Text{*this}.of(verdict);
}

}  // namespace infuse::io
