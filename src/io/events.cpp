#include "io/events.hpp"

#include <fmt/color.h>

#include <sstream>
#include <utility>

#include <infuse/detail/text.hpp>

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

std::string json_value(Value value) {
  if (value.missing()) return "null";
  if (value.type() == Type::duration) return to_string(value.get<std::chrono::duration<double>>().count());
  return value.type() == Type::time ? json_quoted(to_string(value)) : to_string(value);
}

void append_json(const Event& event, std::string& out) {
  const auto to = std::back_inserter(out);
  fmt::format_to(to, R"({{"event":"{}","constraint":{},"time":{},"bindings":[)", event.raised() ? "raised" : "cleared",
                 json_quoted(event.violation.constraint()), json_value(event.time));
  for (const char* separator = ""; const auto& [variable, context, record] : event.violation.bindings()) {
    fmt::format_to(to, R"({}{{"variable":{},"context":{},"id":{},"fields":{{)", std::exchange(separator, ","),
                   json_quoted(variable), json_quoted(context), json_quoted(record.id()));
    auto append = [to, comma = ""](const FieldInfo& field, Value value) mutable {
      fmt::format_to(to, "{}{}:{}", std::exchange(comma, ","), json_quoted(field.name), json_value(value));
    };
    for (std::size_t i = 0; i < record.values().size(); ++i) append(record.info().fields[i], record.values()[i]);
    for (const FieldInfo& field : record.info().computed) append(field, record[field.name]);
    out += "}}";
  }
  out += "]}\n";
}

void append_text(const Event& event, const EventWriter& writer, std::string& out) {
  const auto styled = [&](fmt::text_style style, const std::string& text) {
    return writer.colour ? fmt::format(style, "{}", text) : text;
  };
  const Violation& violation = event.violation;
  std::ostringstream text;
  text << styled(fg(fmt::terminal_color::red) | fmt::emphasis::bold, printable(violation.constraint()));
  if (event.time) text << " at " << Value{event.time};
  if (!violation.message().empty()) text << ": " << printable(violation.message());
  for (const Binding& binding : violation.bindings()) {
    const auto [file, line] = Place::of(binding.record.tag());
    text << "\n  " << styled(fg(fmt::terminal_color::cyan), fmt::format("{}:{}:", printable(writer.files[file]), line))
         << ' ' << binding;
  }
  out += text.view();
  out += '\n';
}

}  // namespace

void EventWriter::append(const Event& event, std::string& out) const {
  if (format == OutputFormat::json) return append_json(event, out);
  if (!event.raised()) return;
  return format == OutputFormat::links ? append_link(event.violation, out) : append_text(event, *this, out);
}

}  // namespace infuse::io
