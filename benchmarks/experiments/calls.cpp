// What each way of calling the library costs per record, on one thread.
#include <array>

#include "experiments.hpp"

namespace bench {
namespace {

using infuse::field;

template <typename Member>
void read(const infuse::NamedValue& given, Member& member) {
  member = given.value().get<Member>();
}

/// The fields are in the order of the members.
template <typename... Members>
void read_all(const infuse::Fields& fields, Members&... members) {
  std::size_t place = 0;
  (read(fields[place++], members), ...);
}

struct Fix {
  explicit Fix(const infuse::Fields& fields) { read_all(fields, time, taxi, lon, lat, speed, heading, status); }

  static infuse::Source<Fix> source_of(infuse::Checker& checker) {
    return checker.source<Fix>("Fix", field("time", &Fix::time), field("taxi", &Fix::taxi), field("lon", &Fix::lon),
                               field("lat", &Fix::lat), field("speed", &Fix::speed), field("heading", &Fix::heading),
                               field("status", &Fix::status));
  }

  infuse::Outcome push_by_name(infuse::Checker& checker) const {
    return checker.push("Fix", {{"time", time},
                                {"taxi", taxi},
                                {"lon", lon},
                                {"lat", lat},
                                {"speed", speed},
                                {"heading", heading},
                                {"status", status}});
  }

  infuse::Time time;
  std::string taxi;
  double lon = 0;
  double lat = 0;
  int speed = 0;
  int heading = 0;
  int status = 0;
};

struct PlantReading {
  explicit PlantReading(const infuse::Fields& fields) {
    read_all(fields, at, sensor, celsius, humidity, pressure, volts, amps, flow, vibration, rpm);
  }

  static infuse::Source<PlantReading> source_of(infuse::Checker& checker) {
    return checker.source<PlantReading>(
        "Reading", field("at", &PlantReading::at), field("sensor", &PlantReading::sensor),
        field("celsius", &PlantReading::celsius), field("humidity", &PlantReading::humidity),
        field("pressure", &PlantReading::pressure), field("volts", &PlantReading::volts),
        field("amps", &PlantReading::amps), field("flow", &PlantReading::flow),
        field("vibration", &PlantReading::vibration), field("rpm", &PlantReading::rpm));
  }

  infuse::Outcome push_by_name(infuse::Checker& checker) const {
    return checker.push("Reading", {{"at", at},
                                    {"sensor", sensor},
                                    {"celsius", celsius},
                                    {"humidity", humidity},
                                    {"pressure", pressure},
                                    {"volts", volts},
                                    {"amps", amps},
                                    {"flow", flow},
                                    {"vibration", vibration},
                                    {"rpm", rpm}});
  }

  infuse::Time at;
  std::string sensor;
  double celsius = 0;
  std::optional<double> humidity;
  double pressure = 0;
  double volts = 0;
  double amps = 0;
  double flow = 0;
  double vibration = 0;
  int rpm = 0;
};

template <typename Struct>
void push_span(infuse::Checker& checker, std::span<const Struct> all, Findings& findings) {
  findings.add(Struct::source_of(checker).push(all));
}

template <typename Struct>
void push_each(infuse::Checker& checker, std::span<const Struct> all, Findings& findings) {
  const infuse::Source<Struct> source = Struct::source_of(checker);
  for (const Struct& one : all) findings.add(source.push(one));
}

template <typename Struct>
void push_by_name(infuse::Checker& checker, std::span<const Struct> all, Findings& findings) {
  for (const Struct& one : all) findings.add(one.push_by_name(checker));
}

template <typename Struct>
void time_calls(const infuse::Rules& rules, const Recording& recording, std::size_t rounds) {
  std::vector<Struct> all;
  all.reserve(recording.rows.size());
  for (const Recording::Row& row : recording.rows) all.emplace_back(row.fields);

  const std::array ways{std::pair{"a span of structs", &push_span<Struct>},
                        std::pair{"one struct per push", &push_each<Struct>},
                        std::pair{"one record per push, by name", &push_by_name<Struct>}};
  std::array<std::vector<double>, ways.size()> seconds, ratios;
  for (std::size_t round = 0; round < rounds; ++round) {
    std::array<Findings, ways.size()> findings;
    for (std::size_t way = 0; way < ways.size(); ++way) {
      infuse::Checker checker{rules, {.threads = 1, .all_violations = true}};
      seconds[way].push_back(seconds_of([&] { ways[way].second(checker, all, findings[way]); }));
      ratios[way].push_back(seconds[way].back() / seconds[0].back());
      findings[way].require_same(findings[0]);
    }
  }
  fmt::print("Call\tns per record\tOver the span\n");
  for (std::size_t way = 0; way < ways.size(); ++way) {
    fmt::print("{}\t{}\t{}\n", ways[way].first, 1e9 * median(seconds[way]) / static_cast<double>(all.size()),
               median(ratios[way]));
  }
}

}  // namespace

void calls(Arguments arguments) {
  const infuse::Rules rules = infuse::Rules::load(arguments[1]);
  const auto time = rules.records().front().name == "Fix" ? &time_calls<Fix> : &time_calls<PlantReading>;
  time(rules, {rules, arguments[2]}, std::stoul(arguments[0]));
}

}  // namespace bench
