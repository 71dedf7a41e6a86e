// What each way of calling the library costs per record, on one thread.
#include <array>

#include "experiments.hpp"

namespace bench {
namespace {

struct Fix {
  infuse::Time time;
  std::string taxi;
  double lon;
  double lat;
  int speed;
  int heading;
  int status;
};

std::vector<Fix> fixes_of(const Recording& recording) {
  std::vector<Fix> fixes;
  fixes.reserve(recording.rows.size());
  for (const auto& [record, fields, time] : recording.rows) {
    fixes.push_back({time, fields[1].value().get<std::string>(), fields[2].value().get<double>(),
                     fields[3].value().get<double>(), fields[4].value().get<int>(), fields[5].value().get<int>(),
                     fields[6].value().get<int>()});
  }
  return fixes;
}

infuse::Source<Fix> source_of(infuse::Checker& checker) {
  using infuse::field;
  return checker.source<Fix>("Fix", field("time", &Fix::time), field("taxi", &Fix::taxi), field("lon", &Fix::lon),
                             field("lat", &Fix::lat), field("speed", &Fix::speed), field("heading", &Fix::heading),
                             field("status", &Fix::status));
}

void push_span(infuse::Checker& checker, std::span<const Fix> fixes, Findings& findings) {
  findings.add(source_of(checker).push(fixes));
}

void push_each(infuse::Checker& checker, std::span<const Fix> fixes, Findings& findings) {
  const infuse::Source<Fix> source = source_of(checker);
  for (const Fix& fix : fixes) findings.add(source.push(fix));
}

void push_by_name(infuse::Checker& checker, std::span<const Fix> fixes, Findings& findings) {
  for (const auto& [time, taxi, lon, lat, speed, heading, status] : fixes) {
    findings.add(checker.push("Fix", {{"time", time},
                                      {"taxi", taxi},
                                      {"lon", lon},
                                      {"lat", lat},
                                      {"speed", speed},
                                      {"heading", heading},
                                      {"status", status}}));
  }
}

}  // namespace

void calls(Arguments arguments) {
  const infuse::Rules rules = infuse::Rules::load(arguments[1]);
  const std::vector<Fix> fixes = fixes_of({rules, arguments[2]});
  const std::array ways{std::pair{"a span of structs", &push_span}, std::pair{"one struct per push", &push_each},
                        std::pair{"one record per push, by name", &push_by_name}};
  std::array<std::vector<double>, ways.size()> seconds, ratios;
  for (std::size_t round = std::stoul(arguments[0]); round > 0; --round) {
    std::array<Findings, ways.size()> findings;
    for (std::size_t way = 0; way < ways.size(); ++way) {
      infuse::Checker checker{rules, {.threads = 1}};
      seconds[way].push_back(seconds_of([&] { ways[way].second(checker, fixes, findings[way]); }));
      ratios[way].push_back(seconds[way].back() / seconds[0].back());
      findings[way].require_same(findings[0]);
    }
  }
  fmt::print("Call\tns per record\tOver the span\n");
  for (std::size_t way = 0; way < ways.size(); ++way) {
    fmt::print("{}\t{}\t{}\n", ways[way].first, 1e9 * median(seconds[way]) / static_cast<double>(fixes.size()),
               median(ratios[way]));
  }
}

}  // namespace bench
