#include <array>

#include <infuse/adapt.hpp>

#include "adapt/output/spelling.hpp"
#include "syntax/json.hpp"

namespace infuse::adapt {
namespace {

using syntax::Json;

Json json_of(const Step& step) {
  Json object = Json::object({{name_of(step.verb), step.name}});
  if (step.verb == Step::Verb::report) object.add("values", json_object(step.values));
  return object;
}

Json json_of(const std::string& text) { return text; }

template <typename Item>
Json json_of(const std::vector<Item>& items) {
  return Json::array(items, [](const Item& item) { return json_of(item); });
}

}  // namespace

std::string to_json(const Finding& finding) {
  constexpr std::array causes{"impossible", "outranked", "unreached"};
  Json object =
      Json::object({{"kind", name_of(finding.kind)}, {"state", finding.state}, {"rules", json_of(finding.rules)}});
  if (!finding.states.empty()) object.add("states", json_of(finding.states));
  if (!finding.property.empty()) object.add("property", finding.property);
  if (finding.cause) object.add("cause", causes.at(static_cast<std::size_t>(*finding.cause)));
  if (!finding.outranked_by.empty()) object.add("outranked_by", json_of(finding.outranked_by));
  const std::optional<Hazard>& hazard = finding.hazard;
  if (hazard) {
    object.add("sensor", json_of(hazard->sensor)).add("awaits", json_of(hazard->awaits));
    object.add("delay_ms", hazard->delay ? Json{hazard->delay->count()} : Json{});
  }
  if (!finding.count.empty()) object.add("count", finding.count);
  if (finding.example) object.add("example", json_of(*finding.example));
  if (!finding.values.empty()) object.add("values", json_object(finding.values));
  if (hazard) {
    object.add("early", json_of(hazard->early)).add("settled", json_of(hazard->settled));
    if (!hazard->reports.empty()) object.add("reports", json_of(hazard->reports));
  }
  if (!finding.loop.empty()) object.add("loop", json_of(finding.loop));
  if (finding.trace) object.add("trace", json_of(*finding.trace));
  return std::move(object).text();
}

}  // namespace infuse::adapt
