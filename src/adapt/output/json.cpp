#include <fmt/format.h>

#include <array>

#include <infuse/adapt.hpp>
#include <infuse/detail/text.hpp>

#include "adapt/output/spelling.hpp"

namespace infuse::adapt {
namespace {

std::string json(const std::string& text) { return detail::json_quoted(text); }

std::string json(const Step& step) {
  return fmt::format(R"({{"{}":{}{}}})", name_of(step.verb), json(step.name),
                     step.verb == Step::Verb::report ? R"(,"values":)" + json_object(step.values) : "");
}

std::string json(Finding::Cause cause) {
  return json(std::array{"impossible", "outranked", "unreached"}.at(static_cast<std::size_t>(cause)));
}

template <typename Item>
std::string json(const std::vector<Item>& items) {
  std::string list = "[";
  for (const Item& item : items) {
    if (list.size() > 1) list += ',';
    list += json(item);
  }
  return list += ']';
}

}  // namespace

std::string to_json(const Finding& finding) {
  std::string object = fmt::format(R"({{"kind":"{}")", name_of(finding.kind));
  const auto field = [&](std::string_view key, const std::string& value) {
    object += fmt::format(R"(,"{}":{})", key, value);
  };
  field("state", json(finding.state));
  field("rules", json(finding.rules));
  if (!finding.states.empty()) field("states", json(finding.states));
  if (!finding.property.empty()) field("property", json(finding.property));
  if (finding.cause) field("cause", json(*finding.cause));
  if (!finding.outranked_by.empty()) field("outranked_by", json(finding.outranked_by));
  const std::optional<Hazard>& hazard = finding.hazard;
  if (hazard) {
    field("sensor", json(hazard->sensor));
    field("awaits", json(hazard->awaits));
    field("delay_ms", hazard->delay ? std::to_string(hazard->delay->count()) : "null");
  }
  if (!finding.count.empty()) field("count", json(finding.count));
  if (finding.example) field("example", json(*finding.example));
  if (!finding.values.empty()) field("values", json_object(finding.values));
  if (hazard) {
    field("early", json(hazard->early));
    field("settled", json(hazard->settled));
    if (!hazard->reports.empty()) field("reports", json(hazard->reports));
  }
  if (!finding.loop.empty()) field("loop", json(finding.loop));
  if (finding.trace) field("trace", json(*finding.trace));
  return object += '}';
}

}  // namespace infuse::adapt
