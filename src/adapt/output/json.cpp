#include <fmt/format.h>

#include <infuse/adapt.hpp>
#include <infuse/detail/text.hpp>

#include "adapt/output/verb.hpp"

namespace infuse::adapt {
namespace {

std::string json(const std::string& text) { return detail::json_quoted(text); }

std::string json(const Step& step) { return fmt::format(R"({{"{}":{}}})", name_of(step.verb), json(step.name)); }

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
  const std::optional<Hazard>& hazard = finding.hazard;
  if (hazard) {
    field("sensor", json(hazard->sensor));
    field("awaits", json(hazard->awaits));
    field("delay_ms", hazard->delay ? std::to_string(hazard->delay->count()) : "null");
  }
  if (!finding.count.empty()) field("count", json(finding.count));
  if (finding.example) field("example", json(*finding.example));
  if (hazard) {
    field("early", json(hazard->early));
    field("settled", json(hazard->settled));
  }
  if (!finding.loop.empty()) field("loop", json(finding.loop));
  if (finding.trace) field("trace", json(*finding.trace));
  return object += '}';
}

}  // namespace infuse::adapt
