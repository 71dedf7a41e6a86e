#include "serve/metrics.hpp"

#include <prometheus/text_serializer.h>

namespace infuse::serve {

Metrics::Counters& Metrics::counters(const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name("infuse_" + name).Help(help).Register(registry_);
}

Metrics::Gauges& Metrics::gauges(const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name("infuse_" + name).Help(help).Register(registry_);
}

std::string Metrics::text() const { return prometheus::TextSerializer{}.Serialize(registry_.Collect()); }

}  // namespace infuse::serve
