// What each way of calling the library costs per record, on one thread.
#include <infuse/infuse.h>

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

infuse_value c_value(infuse::Time time) { return infuse_time(time.time_since_epoch().count()); }

template <std::size_t Count>
void push_in_c(infuse_checker* checker, const char* type, const std::array<infuse_field, Count>& fields) {
  if (infuse_push(checker, type, fields.data(), Count, 0) != INFUSE_OK) throw std::runtime_error(infuse_message());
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

  void push_by_c(infuse_checker* checker) const {
    push_in_c<7>(checker, "Fix",
                 {{{"time", c_value(time)},
                   {"taxi", infuse_text(taxi.c_str())},
                   {"lon", infuse_real(lon)},
                   {"lat", infuse_real(lat)},
                   {"speed", infuse_int(speed)},
                   {"heading", infuse_int(heading)},
                   {"status", infuse_int(status)}}});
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

  void push_by_c(infuse_checker* checker) const {
    push_in_c<10>(checker, "Reading",
                  {{{"at", c_value(at)},
                    {"sensor", infuse_text(sensor.c_str())},
                    {"celsius", infuse_real(celsius)},
                    {"humidity", humidity ? infuse_real(*humidity) : infuse_missing()},
                    {"pressure", infuse_real(pressure)},
                    {"volts", infuse_real(volts)},
                    {"amps", infuse_real(amps)},
                    {"flow", infuse_real(flow)},
                    {"vibration", infuse_real(vibration)},
                    {"rpm", infuse_int(rpm)}}});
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

void note_event(void* findings, const infuse_event* event) {
  std::string name = event->violation.constraint;
  for (const infuse_binding& binding : std::span{event->violation.bindings, event->violation.binding_count})
    name.append(" ").append(binding.record.id);
  static_cast<Findings*>(findings)->add(std::move(name));
}

template <typename Struct>
double seconds_in_c(const std::string& rule_file, std::span<const Struct> all, Findings& findings) {
  const infuse_options options{.user = &findings, .on_event = note_event, .threads = 1, .all_violations = true};
  infuse_rules* rules = nullptr;
  infuse_checker* checker = nullptr;
  if (infuse_rules_load(rule_file.c_str(), &rules) != INFUSE_OK ||
      infuse_checker_new(rules, &options, &checker) != INFUSE_OK)
    throw std::runtime_error(infuse_message());
  const double seconds = seconds_of([&] {
    for (const Struct& one : all) one.push_by_c(checker);
  });
  infuse_checker_free(checker);
  infuse_rules_free(rules);
  return seconds;
}

template <typename Struct>
void time_calls(const std::string& rule_file, const infuse::Rules& rules, const Recording& recording,
                std::size_t rounds) {
  std::vector<Struct> all;
  all.reserve(recording.rows.size());
  for (const Recording::Row& row : recording.rows) all.emplace_back(row.fields);

  const std::array ways{&push_span<Struct>, &push_each<Struct>, &push_by_name<Struct>};
  const std::array names{"a span of structs", "one struct per push", "one record per push, by name",
                         "the same, through C"};
  constexpr std::size_t by_name = 2;
  std::array<std::vector<double>, names.size()> seconds, ratios;
  for (std::size_t round = 0; round < rounds; ++round) {
    std::array<Findings, names.size()> findings;
    for (std::size_t way = 0; way < ways.size(); ++way) {
      infuse::Checker checker{rules, {.threads = 1, .all_violations = true}};
      seconds[way].push_back(seconds_of([&] { ways[way](checker, all, findings[way]); }));
    }
    seconds.back().push_back(seconds_in_c<Struct>(rule_file, all, findings.back()));
    for (std::size_t way = 0; way < names.size(); ++way) {
      ratios[way].push_back(seconds[way].back() / seconds[by_name].back());
      findings[way].require_same(findings[0]);
    }
  }
  fmt::print("Call\tns per record\tOver a push by name\n");
  for (std::size_t way = 0; way < names.size(); ++way)
    fmt::print("{}\t{}\t{}\n", names[way], 1e9 * median(seconds[way]) / static_cast<double>(all.size()),
               median(ratios[way]));
}

}  // namespace

void calls(Arguments arguments) {
  const infuse::Rules rules = infuse::Rules::load(arguments[1]);
  const auto time = rules.records().front().name == "Fix" ? &time_calls<Fix> : &time_calls<PlantReading>;
  time(arguments[1], rules, {rules, arguments[2]}, std::stoul(arguments[0]));
}

}  // namespace bench
