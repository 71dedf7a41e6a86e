// A live loop: wait for the next reading, but no longer than until something falls due.
#include <deque>
#include <iostream>

#include <infuse/infuse.hpp>

using namespace std::chrono_literals;

struct Reading {
  std::chrono::system_clock::time_point at;
  std::string sensor;
  double celsius;
  std::optional<int> battery;
};

/// Stands in for a socket or a queue, so that the example takes no time. The boiler's sensor is silent for a while.
class Radio {
 public:
  [[nodiscard]] bool is_open() const { return !script_.empty(); }

  /// Nothing if the deadline comes first.
  std::optional<Reading> receive_until(std::optional<infuse::Time> deadline) {
    if (deadline && *deadline < script_.front().at) return std::nullopt;
    Reading reading = script_.front();
    script_.pop_front();
    return reading;
  }

 private:
  static constexpr auto start = std::chrono::sys_days{2026y / 4 / 3} + 8h;
  std::deque<Reading> script_{
      {start, "boiler", 71, 90}, {start + 20s, "boiler", 72, std::nullopt}, {start + 95s, "boiler", 70, 89}};
};

int main() {
  infuse::Checker checker{infuse::Rules::parse(R"(
    record Reading { at: time, sensor: text, celsius: real, battery: int? }
    context Latest of Reading keep last 1 per sensor
    context Fresh of Reading keep 30s
    constraint alive "A sensor has been silent for 30 s":
      forall known in Latest: exists r in Fresh: r.sensor == known.sensor
  )")};

  using infuse::field;
  const auto readings =
      checker.source<Reading>("Reading", field("at", &Reading::at), field("sensor", &Reading::sensor),
                              field("celsius", &Reading::celsius), field("battery", &Reading::battery));

  for (Radio radio; radio.is_open();) {
    const std::optional<infuse::Time> due = checker.next_due();
    const std::optional<Reading> reading = radio.receive_until(due);
    const infuse::Outcome outcome = reading ? readings.push(*reading) : checker.advance(*due);
    for (const infuse::Event& event : outcome.events) {
      const std::string sensor = event.violation["known"].get<std::string>("sensor");
      std::cout << infuse::Value{event.time} << ' ' << sensor << (event.raised() ? " is silent\n" : " is back\n");
    }
    for (const infuse::Refusal& refusal : outcome.refusals) std::cerr << refusal << '\n';
  }
}
