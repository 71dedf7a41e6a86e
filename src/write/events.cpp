#include "write/events.hpp"

#include <fmt/color.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "write/episodes_csv.hpp"

#include "syntax/text.hpp"

#include <infuse/checker.hpp>
#include <infuse/json.hpp>
#include "api/wording.hpp"

namespace infuse::io {
namespace {

using syntax::printable;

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

template <typename Result>
void append_json(const Result& result, const EventWriter& writer, std::string& out) {
  const auto locate = [&writer](std::uint64_t tag) {
    const Place place = Place::of(tag);
    return Location{writer.files[place.file], place.line};
  };
  out.append(to_json(result, {writer.details, locate})).append("\n");
}

/// It writes a duration in its largest unit and the next: `2h 10min`.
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
    head(alarm.name_with_key(), event.opened(), event.opened() ? " opened" : " closed", event.time);
    if (event.opened()) {
      text_ << " (" << printable(alarm.info().severity);
      if (alarm.since() && alarm.since() != event.time) text_ << ", failing since " << Value{alarm.since()};
      text_ << ')';
      note_lateness(alarm.violation(), event.time);
      body(alarm.message(), alarm.violation());
    } else {
      text_ << fmt::format(", after {} violation{}", alarm.violations(), alarm.violations() == 1 ? "" : "s");
      if (alarm.since()) text_ << " in " << roughly(*event.time - *alarm.since());
      text_ << api::unusual_cause(event);
    }
    text_ << '\n';
    return std::move(text_).str();
  }

  std::string of(const Verdict& verdict) && {
    head(std::string{name_of(verdict.kind)}, !verdict.passed(),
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
      if (const std::optional<Time> own = binding.record.time_if_late(); own && own != clock)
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

void EventWriter::append(const Refusal& refusal, std::string& out) const {
  if (format == OutputFormat::json) append_json(refusal, *this, out);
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
